package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Conditional names a spider to change, unless it is not as the client last saw it.
type Conditional struct {
	OfSpider
	IfMatch     string `header:"If-Match" doc:"The ETag that the spider must still have."`
	IfNoneMatch string `header:"If-None-Match" doc:"With *, there must be no spider of this name yet."`
}

// tagOf covers the text too, since a spider that is deleted and made anew counts its versions from 1 again.
func tagOf(spider *model.Spider) string {
	return fmt.Sprintf("%d-%.6x", spider.Version, sha256.Sum256([]byte(spider.Source)))
}

// matches also takes a tag that has lost its quotes to a shell, or that a proxy has made weak.
func matches(tags string, spider *model.Spider) bool {
	for tag := range strings.SplitSeq(tags, ",") {
		if tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`); tag == "*" || tag == tagOf(spider) {
			return true
		}
	}
	return false
}

// base checks a request's conditions, and gives the version on which a change must rest.
func (a *api) base(ctx context.Context, in Conditional) (int64, error) {
	if in.IfMatch == "" && in.IfNoneMatch == "" {
		return store.AnyVersion, nil
	}
	spider, err := a.store.Spider(ctx, in.Name)
	switch absent := errors.Is(err, model.ErrNotFound); {
	case absent && in.IfMatch == "":
		return 0, nil
	case absent:
		return 0, refuse(http.StatusPreconditionFailed, "If-Match disagrees: %v", err)
	case err != nil:
		return 0, err
	case in.IfMatch != "" && !matches(in.IfMatch, spider):
		return 0, refuse(http.StatusPreconditionFailed, "If-Match disagrees: %s is now at version %d; get it again and repeat your change", in.Name, spider.Version)
	case matches(in.IfNoneMatch, spider):
		return 0, refuse(http.StatusPreconditionFailed, "If-None-Match disagrees: there is already a spider named %q", in.Name)
	}
	return spider.Version, nil
}

// save makes an edit under a request's conditions.
func (a *api) save(ctx context.Context, in Conditional, edit jobs.Edit) (spider *model.Spider, err error) {
	if edit.Base, err = a.base(ctx, in); err != nil {
		return nil, err
	}
	edit.Name, edit.Author = in.Name, exchangeOf(ctx).caller.Name
	spider, err = a.service.SaveSpider(ctx, edit)
	if errors.Is(err, model.ErrConflict) {
		// Another save may have come between the check and this one.
		if _, late := a.base(ctx, in); late != nil {
			return nil, late
		}
	}
	return spider, err
}

func (a *api) putSpider(ctx context.Context, in *struct {
	Conditional
	Rename bool `query:"rename" doc:"Let another name in the definition rename the spider, with its runs."`
},
) (*shownSpider, error) {
	sent, err := readDefinition(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	existed, err := a.store.HasSpider(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	spider, err := a.save(ctx, in.Conditional, jobs.Edit{Source: sent.source, KeepName: !in.Rename || !existed})
	switch {
	case err != nil:
		return nil, sent.locate(err)
	case !existed && spider.Version == 1:
		return a.show(ctx, http.StatusCreated, spider)
	}
	return a.show(ctx, http.StatusOK, spider)
}
