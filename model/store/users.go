package store

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"trawl.example/trawl/model"
)

// CreateUser saves a new account.
func (s *Store) CreateUser(ctx context.Context, user *model.User) error {
	err := s.write(ctx).Create(user).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return model.Refuse(model.ErrConflict, "there is already a user named %q", user.Name)
	}
	return err
}

// User loads an account.
func (s *Store) User(ctx context.Context, name string) (*model.User, error) {
	var user model.User
	err := s.read(ctx).Where("name = ?", name).Take(&user).Error
	return &user, found(err, "user named %q", name)
}

// Users lists the accounts by name.
func (s *Store) Users(ctx context.Context) ([]model.User, error) {
	users := []model.User{}
	err := s.read(ctx).Order("name").Find(&users).Error
	return users, err
}

// SetRole changes an account's role.
func (s *Store) SetRole(ctx context.Context, userID int64, role model.Role) error {
	return s.write(ctx).Model(&model.User{ID: userID}).Update("role", role).Error
}

// SetPassword changes an account's password, and ends all its sessions but the one given.
func (s *Store) SetPassword(ctx context.Context, userID int64, hash string, keepSession int64) error {
	return s.Transact(ctx, func(tx *Store) error {
		if err := tx.write(ctx).Model(&model.User{ID: userID}).Update("password_hash", hash).Error; err != nil {
			return err
		}
		return tx.write(ctx).Where("user_id = ? AND id <> ?", userID, keepSession).Delete(&model.Session{}).Error
	})
}

// DeleteUser removes an account with its sessions.
func (s *Store) DeleteUser(ctx context.Context, userID int64) error {
	return s.write(ctx).Delete(&model.User{}, userID).Error
}

// CreateSession saves a session, and clears away those that have expired.
func (s *Store) CreateSession(ctx context.Context, session *model.Session) error {
	return s.Transact(ctx, func(tx *Store) error {
		if err := tx.write(ctx).Where("expires_at < ?", now()).Delete(&model.Session{}).Error; err != nil {
			return err
		}
		return tx.write(ctx).Create(session).Error
	})
}

// SessionByHash loads a live session and its account.
func (s *Store) SessionByHash(ctx context.Context, hash string) (*model.Session, *model.User, error) {
	var session model.Session
	var user model.User
	err := s.read(ctx).Where("hash = ? AND expires_at > ?", hash, now()).Take(&session).Error
	if err == nil {
		err = s.read(ctx).Take(&user, session.UserID).Error
	}
	return &session, &user, found(err, "such session")
}

// Sessions lists an account's live sessions, newest first.
func (s *Store) Sessions(ctx context.Context, userID int64) ([]model.Session, error) {
	sessions := []model.Session{}
	err := s.read(ctx).Where("user_id = ? AND expires_at > ?", userID, now()).Order("id DESC").Find(&sessions).Error
	return sessions, err
}

// DeleteSession ends one of an account's sessions.
func (s *Store) DeleteSession(ctx context.Context, userID, id int64) error {
	return deleted(s.write(ctx).Where("user_id = ? AND id = ?", userID, id).Delete(&model.Session{}), "session %d", id)
}
