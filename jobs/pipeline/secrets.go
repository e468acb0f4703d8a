package pipeline

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// hideSecrets puts markers in the addresses in which a site repeats a secret, such as an API
// key, before the report takes samples of the items and diff keeps them.
func hideSecrets(secrets model.Secrets, items []model.Item) []model.Item {
	if len(secrets) == 0 {
		return items
	}
	items = slices.Clone(items)
	for i := range items {
		items[i].Fields = hideIn(secrets, items[i].Fields).(model.Object)
	}
	return items
}

func hideIn(secrets model.Secrets, value any) any {
	switch value := value.(type) {
	case string:
		// Other text stays, because a secret such as a user name may well be data too.
		if at := strings.Index(value, "://"); at >= 0 {
			return value[:at] + secrets.Hide(value[at:])
		}
	case []any:
		value = slices.Clone(value)
		for i := range value {
			value[i] = hideIn(secrets, value[i])
		}
		return value
	case model.Object:
		value = slices.Clone(value)
		for i := range value {
			value[i].Value = hideIn(secrets, value[i].Value)
		}
		return value
	}
	return value
}
