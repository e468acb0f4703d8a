package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"trawl.example/trawl/model"
)

// MinPassword is the least number of characters in a password.
const MinPassword = 8

const (
	maxPassword = 1024
	// hashFormat is the PHC string format, up to the salt and the hash.
	hashFormat = "$argon2id$v=19$m=%d,t=%d,p=1$"
	// Each hash takes hashKiB of memory, so only a few run at once.
	hashKiB      = 19 << 10
	hashPasses   = 2
	hashesAtOnce = 2
)

// hasher holds a slot for each hash in progress.
type hasher chan struct{}

func newHasher() hasher { return make(hasher, hashesAtOnce) }

func (h hasher) hash(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return "", model.Refuse(model.ErrBadInput, "a password needs %d to %d characters", MinPassword, maxPassword)
	}
	return h.derive(ctx, password, []byte(rand.Text()), hashKiB, hashPasses)
}

func (h hasher) derive(ctx context.Context, password string, salt []byte, kib, passes uint32) (string, error) {
	select {
	case h <- struct{}{}:
		defer func() { <-h }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	// Keyboards differ in how they spell an accented letter.
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, passes, kib, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashFormat, kib, passes) + encode(salt) + "$" + encode(key), nil
}

// noAccount stands in for the hash of an unknown user, so that refusing one takes as long.
var noAccount = fmt.Sprintf(hashFormat, hashKiB, hashPasses) + "AAAAAAAAAAAAAAAAAAAAAA$-"

func (h hasher) matches(ctx context.Context, password, stored string) (bool, error) {
	var kib, passes uint32
	var rest string
	if _, err := fmt.Sscanf(stored, hashFormat+"%s", &kib, &passes, &rest); err != nil {
		return false, fmt.Errorf("read a stored password: %w", err)
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false, fmt.Errorf("read a stored password: %w", err)
	}
	derived, err := h.derive(ctx, password, salt, kib, passes)
	return subtle.ConstantTimeCompare([]byte(derived), []byte(stored)) == 1, err
}
