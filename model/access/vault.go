package access

import (
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const longestSecret = 64 << 10

// Vault keeps secrets encrypted in the database.
type Vault struct {
	store  *store.Store
	folder string
	key    string
}

// NewVault encrypts with the given key or, if that is empty, with the data folder's own.
func NewVault(s *store.Store, folder, key string) (*Vault, error) {
	if key != "" {
		if _, err := newCipher(key); err != nil {
			return nil, model.Refuse(model.ErrBadInput, "%v", err)
		}
	}
	return &Vault{s, folder, key}, nil
}

func (v *Vault) rootKey() (string, error) {
	if v.key != "" {
		return v.key, nil
	}
	key, err := folderKey(v.folder)
	if err != nil {
		return "", fmt.Errorf("read the key for secrets: %w", err)
	}
	return key, nil
}

func (v *Vault) cipher() (cipher.AEAD, error) {
	key, err := v.rootKey()
	if err != nil {
		return nil, err
	}
	return newCipher(key)
}

// Derive gives a key for another purpose, which therefore need not be stored.
func (v *Vault) Derive(purpose string) ([]byte, error) {
	key, err := v.rootKey()
	if err != nil {
		return nil, err
	}
	return derive(key, purpose)
}

// boundTo ties a value to its name and hosts, so that editing the row cannot redirect it.
func boundTo(name string, hosts []string) []byte {
	return []byte(name + "\n" + strings.Join(hosts, "\n"))
}

// List gives the secrets without their values.
func (v *Vault) List(ctx context.Context) ([]model.StoredSecret, error) { return v.store.Secrets(ctx) }

// Delete removes a secret.
func (v *Vault) Delete(ctx context.Context, name string) error {
	return v.store.DeleteSecret(ctx, name)
}

// Get decrypts a secret.
func (v *Vault) Get(ctx context.Context, name string) (model.Secret, error) {
	stored, err := v.store.Secret(ctx, name)
	if err != nil {
		return model.Secret{}, err
	}
	aead, err := v.cipher()
	if err != nil {
		return model.Secret{}, err
	}
	value, err := aead.Open(nil, nil, stored.Sealed, boundTo(name, stored.Hosts))
	if err != nil {
		return model.Secret{}, model.Refuse(model.ErrBadInput,
			"the secret %s was saved with another key; give every process the same TRAWL_KEY or %s, or save the secret again", name, KeyFile)
	}
	return model.Secret{Name: name, Value: string(value), Hosts: stored.Hosts}, nil
}

// Set creates or replaces a secret. Without a value it keeps the stored one, and
// may then only narrow the hosts: whoever sends a secret somewhere new must know it.
func (v *Vault) Set(ctx context.Context, secret model.Secret) (err error) {
	if err := model.CheckSecretName(secret.Name); err != nil {
		return err
	}
	if len(secret.Name) > longestName || len(secret.Value) > longestSecret {
		return model.Refuse(model.ErrBadInput, "a secret may have a name of %d characters and a value of 64 KiB", longestName)
	}
	if secret.Hosts, err = cleanHosts(secret.Hosts); err != nil {
		return err
	}
	if secret.Value == "" {
		if secret.Value, err = v.keptValue(ctx, secret); err != nil {
			return err
		}
	}
	aead, err := v.cipher()
	if err != nil {
		return err
	}
	sealed := aead.Seal(nil, nil, []byte(secret.Value), boundTo(secret.Name, secret.Hosts))
	return v.store.SaveSecret(ctx, &model.StoredSecret{Name: secret.Name, Hosts: secret.Hosts, Sealed: sealed})
}

func (v *Vault) keptValue(ctx context.Context, secret model.Secret) (string, error) {
	stored, err := v.Get(ctx, secret.Name)
	if errors.Is(err, model.ErrNotFound) {
		return "", model.Refuse(model.ErrBadInput, "the secret %s needs a value", secret.Name)
	} else if err != nil {
		return "", err
	}
	for _, host := range secret.Hosts {
		if !model.InDomains(host, stored.Hosts) {
			return "", model.Refuse(model.ErrBadInput, "enter the value again to let the secret go to %s", host)
		}
	}
	return stored.Value, nil
}

// cleanHosts reads hosts as people type them: in any case, with a port, as *.domain or as a whole URL.
func cleanHosts(typed []string) ([]string, error) {
	var hosts []string
	for _, text := range strings.Fields(strings.ReplaceAll(strings.Join(typed, " "), ",", " ")) {
		host, ok := cleanHost(text)
		if !ok {
			return nil, model.Refuse(model.ErrBadInput, "%q is not a host; write it like api.example.com", text)
		}
		hosts = append(hosts, host)
	}
	if len(hosts) == 0 {
		return nil, model.Refuse(model.ErrBadInput, "list the hosts that the secret may be sent to, or * for any")
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}

func cleanHost(text string) (string, bool) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return "", false
	}
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(parsed.Hostname()), "*."), ".")
	if strings.Contains(host, ":") {
		return "[" + host + "]", true
	}
	host, err = idna.ToASCII(host)
	return host, err == nil && host != ""
}
