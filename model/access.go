package model

import (
	"slices"
	"strings"
	"time"
)

// Role says what a user or token may do.
type Role string

// A viewer reads, an editor also changes spiders and runs, and an admin also manages the installation.
const (
	RoleViewer Role = "viewer"
	RoleEditor Role = "editor"
	RoleAdmin  Role = "admin"
)

// Roles lists the roles from the least to the most trusted.
var Roles = []Role{RoleViewer, RoleEditor, RoleAdmin}

// Allows reports whether the role may do what needs the other. An unknown role allows nothing.
func (r Role) Allows(needed Role) bool {
	return slices.Contains(Roles, needed) && slices.Index(Roles, r) >= slices.Index(Roles, needed)
}

// ParseRole reads a role in any letter case.
func ParseRole(text string) (Role, error) {
	role := Role(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(Roles, role) {
		return "", Refuse(ErrBadInput, "%q is not a role; use admin, editor or viewer", text)
	}
	return role, nil
}

// User is an account. Its name is in lower case.
type User struct {
	ID           int64     `json:"id"`
	Name         string    `json:"name"`
	Role         Role      `json:"role"`
	PasswordHash string    `json:"-"`
	CreatedAt    time.Time `json:"created_at"`
}

// Session is one signed-in browser.
type Session struct {
	ID        int64     `json:"id"`
	UserID    int64     `json:"-"`
	Hash      string    `json:"-"`
	Agent     string    `json:"agent"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Token is an API token. Only its hash is kept.
type Token struct {
	ID        int64      `json:"id"`
	Name      string     `json:"name"`
	Role      Role       `json:"role"`
	Hash      string     `json:"-"`
	CreatedAt time.Time  `json:"created_at"`
	UsedAt    *time.Time `json:"used_at,omitempty"`
}

// StoredSecret is a secret as the database holds it, with its value encrypted.
type StoredSecret struct {
	Name      string    `json:"name" gorm:"primaryKey"`
	Hosts     []string  `json:"hosts" gorm:"serializer:json"`
	Sealed    []byte    `json:"-"`
	UpdatedAt time.Time `json:"updated_at"`
}
