package pipeline

import (
	"context"
	"fmt"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

func compileUnique(c *compiler, s *step) starter {
	c.checkKey(s)
	return func(ctx context.Context, s *stage) (hooks, error) {
		seen, err := s.run.config.Keys.Set(ctx, fmt.Sprintf("unique:%d", s.index))
		return hooks{items: unique{s, seen}.items}, err
	}
}

type unique struct {
	stage *stage
	seen  *store.KeySet
}

func (u unique) items(_ context.Context, p *page, items []model.Item) ([]model.Item, error) {
	keys, keyless := newPageKeys(u.seen), int64(0)
	p.onSuccess(func() error {
		u.stage.Keyless += keyless
		for key := range keys.added {
			if _, err := u.seen.Add(key, nil); err != nil {
				return err
			}
		}
		return nil
	})
	return u.stage.each(p, items, func(item *model.Item) (string, error) {
		key, keyed := u.keyOf(item.Fields)
		if !keyed {
			keyless++
			return "", nil
		}
		if fresh, err := keys.claim(ofType(item.Type, key)); fresh || err != nil {
			return "", err
		}
		return "duplicate", nil
	})
}

// keyOf never lets empty values make unrelated items alike. With part of its key an item
// repeats only one that is the same throughout, and with none of it, no item at all.
func (u unique) keyOf(fields model.Object) (store.Key, bool) {
	values, empty := keyValues(u.stage.Key, func(name string) any { return lookup(fields, name) })
	if len(values) > 0 && empty == 0 {
		return hashOf(values), true
	}
	return hashOf(fields), len(values) == 0 || empty < len(values)
}
