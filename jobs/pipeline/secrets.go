package pipeline

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// hideSecrets puts markers where a site repeats a secret, before the report takes samples of
// the items and diff keeps them. One that may be data too is hidden only in addresses.
func hideSecrets(secrets model.Secrets, items []model.Item) []model.Item {
	if len(secrets) == 0 {
		return items
	}
	var spellings []string
	for _, secret := range secrets.Distinct() {
		for _, spelling := range secret.Spellings() {
			spellings = append(spellings, spelling, model.SecretMarker(secret.Name))
		}
	}
	distinct := strings.NewReplacer(spellings...)
	hide := func(text string) string {
		if at := strings.Index(text, "://"); at >= 0 {
			text = text[:at] + secrets.Hide(text[at:])
		}
		return distinct.Replace(text)
	}
	items = slices.Clone(items)
	for i := range items {
		items[i].Fields = model.MapText(items[i].Fields, hide).(model.Object)
	}
	return items
}
