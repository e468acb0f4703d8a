package access

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// KeyFile is the name, in the data folder, of the key that encrypts secrets.
const KeyFile = "secret.key"

const shortestKey = 24

// derive turns a key, which is random text, into 256 bits for one purpose.
func derive(key, purpose string) ([]byte, error) {
	key = strings.TrimSpace(key)
	if len(key) < shortestKey {
		return nil, fmt.Errorf("the key for secrets needs at least %d random characters; openssl rand -hex 32 makes one", shortestKey)
	}
	return hkdf.Key(sha256.New, []byte(key), nil, "trawl "+purpose, 32)
}

// newCipher gives AES-256-GCM.
func newCipher(key string) (cipher.AEAD, error) {
	derived, err := derive(key, "secrets")
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// folderKey reads the data folder's key, and makes it the first time.
func folderKey(folder string) (string, error) {
	path := filepath.Join(folder, KeyFile)
	if key, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return string(key), err
	}
	draft, err := os.CreateTemp(folder, "."+KeyFile+"-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + rand.Text() + "\n")
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", err
	}
	// A link, unlike a rename, never replaces the key that another process has just made.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	key, err := os.ReadFile(path)
	return string(key), err
}
