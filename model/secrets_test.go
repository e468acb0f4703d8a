package model_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

var secrets = model.Secrets{{Name: "KEY", Value: "open sesame&", Hosts: []string{"shop.example"}}, {Name: "PIN", Value: "12"}}

func TestSecretsGoOnlyToTheirHosts(t *testing.T) {
	text := "k=" + model.SecretMarker("KEY") + model.SecretMarker("OTHER")
	for host, allowed := range map[string]bool{"shop.example": true, "api.shop.example": true, "myshop.example": false, "shop.example.net": false, "": false} {
		got, err := secrets.Reveal(text, host, model.EscapeURLPart)
		if allowed && got != "k=open%20sesame%26"+model.SecretMarker("OTHER") || !allowed && (err == nil || strings.Contains(got+err.Error(), "sesame")) {
			t.Errorf("for %q: %q, %v", host, got, err)
		}
	}
}

func TestHideFindsEscapedValuesAndSparesShortOnes(t *testing.T) {
	marker := model.SecretMarker("KEY")
	if got, want := secrets.Hide("open sesame& open%20sesame%26 open+sesame%26 12"), strings.Repeat(marker+" ", 3)+"12"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSecretNames(t *testing.T) {
	if got := model.SecretNames("%(secret.B)s %(secret.A)s %(secret.B)s secret.C"); !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("got %v", got)
	}
}

func TestWithoutPassword(t *testing.T) {
	for text, want := range map[string]string{
		"dial ftp://ada:p@ss@host/a@b failed": "dial ftp://ada@host/a@b failed",
		"http://host:80/a@b":                  "http://host:80/a@b",
	} {
		if got := model.WithoutPassword(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestScrubFindsAValueHoweverItIsSpelt(t *testing.T) {
	texts := []string{"open sesame&amp;"}
	for _, user := range []string{"a", "ab", "abc"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(user+":open sesame&")))
	}
	for _, text := range texts {
		if got := secrets.Scrub(text); !strings.Contains(got, model.SecretMarker("KEY")) || len(got) > len(model.SecretMarker("KEY"))+10 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAUserNameOrAShortWordMayBeDataToo(t *testing.T) {
	all := model.Secrets{{Name: "SHOP_USER", Value: "ada@example.com"}, {Name: "PASSWORD", Value: "sunshine"}, {Name: "KEY", Value: "k3y-0123456789"}}
	if got := all.Distinct(); len(got) != 1 || got[0].Name != "KEY" {
		t.Errorf("got %v", got)
	}
}
