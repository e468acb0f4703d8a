package store

import (
	"context"

	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// CreateToken saves an API token.
func (s *Store) CreateToken(ctx context.Context, token *model.Token) error {
	return s.write(ctx).Create(token).Error
}

// TokenByHash loads an API token.
func (s *Store) TokenByHash(ctx context.Context, hash string) (*model.Token, error) {
	var token model.Token
	err := s.read(ctx).Where("hash = ?", hash).Take(&token).Error
	return &token, found(err, "such token")
}

// TouchToken notes that a token has just been used.
func (s *Store) TouchToken(ctx context.Context, id int64) error {
	return s.write(ctx).Model(&model.Token{ID: id}).Update("used_at", now()).Error
}

// Tokens lists the API tokens, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]model.Token, error) {
	tokens := []model.Token{}
	err := s.read(ctx).Order("id").Find(&tokens).Error
	return tokens, err
}

// DeleteToken revokes an API token.
func (s *Store) DeleteToken(ctx context.Context, id int64) error {
	return deleted(s.write(ctx).Where("id = ?", id).Delete(&model.Token{}), "token %d", id)
}

// SaveSecret creates or replaces a secret.
func (s *Store) SaveSecret(ctx context.Context, secret *model.StoredSecret) error {
	return s.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(secret).Error
}

// Secret loads a secret.
func (s *Store) Secret(ctx context.Context, name string) (*model.StoredSecret, error) {
	var secret model.StoredSecret
	err := s.read(ctx).Where("name = ?", name).Take(&secret).Error
	return &secret, found(err, "secret named %s", name)
}

// Secrets lists the secrets by name.
func (s *Store) Secrets(ctx context.Context) ([]model.StoredSecret, error) {
	secrets := []model.StoredSecret{}
	err := s.read(ctx).Order("name").Find(&secrets).Error
	return secrets, err
}

// DeleteSecret removes a secret.
func (s *Store) DeleteSecret(ctx context.Context, name string) error {
	return deleted(s.write(ctx).Where("name = ?", name).Delete(&model.StoredSecret{}), "secret named %s", name)
}
