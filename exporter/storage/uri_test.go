package storage_test

import (
	"strings"
	"testing"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

func TestCheck(t *testing.T) {
	for uri, want := range map[string]string{
		"out/100% a#b?.csv":           "",
		"report:1.csv":                "",
		"S3://b/k?region=eu-west-1":   "",
		"https://h.test":              "",
		"~secret.HOOK~":               "",
		"sftp://me:~secret.P~@h/~/a":  "",
		"":                            "names a folder",
		"out/":                        "names a folder",
		"s3://bucket":                 "names a folder",
		"gcs://b/k":                   `did you mean "gs"`,
		"s3:///k":                     "names no bucket",
		"s3://localhost:9000/b/k":     "goes in the URI's options",
		"s3://b/k?regoin=x":           `did you mean "region"`,
		"s3://b/k?use_path_style=yes": "true or false",
		"s3://b/k?ssetype=rot13":      "ssetype",
		"gs://b/k?endpoint=ftp://h":   "must be a URL",
		"file://out/a.csv":            "has no host",
		"stdout:csv":                  "nothing may follow",
		"sftp://h/a":                  "names no user",
		"ftp://h/a%0D%0ADELE%20b":     "line break",
		"ftp://me:hunter/2@h/a":       "malformed",
		"ftp://me:hunter#2@h/a":       "malformed",
	} {
		err := storage.Check(uri)
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter")) {
			t.Errorf("%q: got %v, want %q", uri, err, want)
		}
	}
}

func TestInURI(t *testing.T) {
	for _, c := range []struct{ before, value, want string }{
		{"", "s3://b/a b", "s3://b/a b"},
		{"out/", "é 1+1", "é 1+1"},
		{"out/", "../a", "..%2Fa"},
		{"s3://b/", "a b+c?", "a%20b+c%3F"},
		{"ftp://me:", "p@ss/w", "p%40ss%2Fw"},
		{"https://h/", "a/b", "a%2Fb"},
		{"https://h/?q=", "a&b+c", "a%26b%2Bc"},
	} {
		if got, err := storage.InURI(c.before, c.value); got != c.want || err != nil {
			t.Errorf("%q after %q: got %q, %v; want %q", c.value, c.before, got, err, c.want)
		}
	}
}

func TestASecretGoesOnlyToItsHosts(t *testing.T) {
	targets := storage.Targets{Dial: refuseAll, Secrets: model.Secrets{
		{Name: "K", Value: "c2VjcmV0", Hosts: []string{"good.test", "s3.amazonaws.com"}},
		{Name: "URL", Value: "https://bad.test/hook", Hosts: []string{"good.test"}},
	}}
	for uri, want := range map[string]string{
		"https://good.test/?k=~secret.K~":                  "private address",
		"s3://id:~secret.K~@b/k?region=us-east-1":          "private address",
		"https://bad.test/?k=~secret.K~":                   "may not be sent to bad.test",
		"https://good.test:~secret.K~@bad.test/":           "may not be sent to bad.test",
		"s3://id:~secret.K~@good.test/k?endpoint=bad.test": "may not be sent to bad.test",
		"azblob://me:~secret.K~@good.test/k":               "may not be sent to me.blob.core.windows.net",
		"~secret.URL~":                                     "may not be sent to",
		"out/~secret.K~.csv":                               "cannot be part of a file's name",
		"https://good.test/~secret.OTHER~":                 "secret.OTHER is not set",
		"ftp://me:c2VjcmV0/x@good.test/a":                  "malformed",
		"ftp://me:c2VjcmV0@good.test/a?mistake=1":          "no option",
	} {
		err := targets.Publish(t.Context(), uri, text("x"), false)
		if !storage.Permanent(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "c2VjcmV0") {
			t.Errorf("%s: got %v, want %q", uri, err, want)
		}
	}
}

func TestOnAServerNoOptionReadsALocalFile(t *testing.T) {
	targets := storage.Targets{Confined: true, Dial: refuseAll}
	for _, uri := range []string{
		"sftp://me@h.test/a?key_file=key", "sftp://me:pw@h.test/a?known_hosts=hosts", "s3://id:pw@b/a?role=arn:x&web_identity_token_file=token",
	} {
		wantError(t, targets.Probe(t.Context(), uri), model.ErrBadInput, "names a file on the server")
	}
	key := model.EscapeURLPart(`{"type": "external_account", "credential_source": {"file": "token"}}`)
	wantError(t, targets.Probe(t.Context(), "gs://:"+key+"@b/a"), model.ErrBadInput, "service account")
}

func TestOnAServerNoOptionPicksAnIdentityOfTheOperators(t *testing.T) {
	for _, option := range []string{"profile=admin", "role=arn:x"} {
		err := storage.Targets{Confined: true, Dial: refuseAll}.Probe(t.Context(), "s3://b/a?endpoint=http://127.0.0.1:1&"+option)
		wantError(t, err, model.ErrBadInput, "server's identities")
	}
}
