package frontier

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/binary"
	"math/bits"
	"strconv"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

const defaultSlots = 8

// slotRule says which slot a link goes to.
type slotRule struct {
	count uint64
	byURL bool
	expr  *script.Func
}

func compileSlots(f *model.Frontier, module *script.Module, problems *model.Problems) slotRule {
	rule := slotRule{count: uint64(cmp.Or(max(f.Slots, 0), defaultSlots)), byURL: f.SlotBy == "url"}
	problems.OneOf("frontier.slot_by", f.SlotBy, "host", "url")
	if f.Slot != "" {
		var err error
		rule.expr, err = module.Expr(f.Slot, "task")
		problems.Check("frontier.slot", err)
	}
	return rule
}

func (r slotRule) slotOf(ctx context.Context, link model.Request) (string, error) {
	switch {
	case r.expr != nil:
		return r.evaluate(ctx, link)
	case r.byURL:
		return hashSlot(link.URL, r.count), nil
	}
	return hashSlot(weburl.Host(link.URL), r.count), nil
}

func (r slotRule) evaluate(ctx context.Context, link model.Request) (string, error) {
	result, err := r.expr.Call(ctx, script.Task(link))
	if err != nil {
		return "", err
	}
	value, err := script.ToValue(result)
	if err != nil {
		return "", err
	}
	name := model.Text(value)
	return name, model.CheckFrontierName(name)
}

// hashSlot is scrapy-hcf's rule: the MD5 of the text, as one big-endian number, modulo the count.
func hashSlot(text string, count uint64) string {
	sum := md5.Sum([]byte(text))
	return strconv.FormatUint(bits.Rem64(binary.BigEndian.Uint64(sum[:8]), binary.BigEndian.Uint64(sum[8:]), count), 10)
}
