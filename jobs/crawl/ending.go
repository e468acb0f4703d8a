package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// maxCrashes is how often a run may lose its worker without finishing a page.
const maxCrashes = 3

// ending is how a crawl ended, before its report and deliveries have their say.
// It travels as an error, to leave whatever step found it.
type ending struct {
	Status model.Status `json:"status"`
	Reason string       `json:"reason"`
	// Cause explains a status other than succeeded.
	Cause string `json:"cause,omitempty"`
}

func (e *ending) Error() string { return cmp.Or(e.Cause, e.Reason) }

var (
	cancelled = ending{Status: model.Cancelled, Reason: model.ReasonCancelled}
	crashed   = ending{model.Failed, model.ReasonCrashed, "The run lost its worker three times without finishing a page. The server's log may give the cause."}
)

func failed(reason string, cause error) *ending {
	return &ending{model.Failed, reason, cause.Error()}
}

// outage reports whether err comes from Trawl's own disk, database or bucket. That stops
// the run at its last checkpoint, and is never the fault of a page or of the spider.
func outage(err error) bool {
	return err != nil && (store.DiskFull(err) || store.Outage(err) || errors.Is(err, model.ErrUnavailable))
}

// endUnlessOutage ends the run for an error, unless waiting will mend it.
func endUnlessOutage(err error, reason string) error {
	if outage(err) {
		return err
	}
	return failed(reason, err)
}

// endIfRefused ends the run for an error that a later worker would meet too.
func endIfRefused(err error, reason string) error {
	_, faulty := errors.AsType[model.Problems](err)
	if faulty || errors.Is(err, model.ErrNotFound) || errors.Is(err, model.ErrBadInput) {
		return failed(reason, err)
	}
	return err
}

// conclude judges a crawl that has run out of pages, or met the given limit.
func (c *crawler) conclude(limit string) *ending {
	n := c.counters
	empty := n.Extracted == 0 && n.Stored == 0 && !c.settings.AllowEmpty
	switch {
	case n.Pages == 0 && n.Errors > 0 && n.Items == 0:
		return &ending{model.Failed, model.ReasonUnreachable, "No page could be read. " + c.progress.FirstError}
	case limit == model.ReasonMaxDuration && n.Visits() == 0:
		return &ending{model.Failed, model.ReasonUnreachable, "No page could be read within max_duration."}
	case empty && n.Pages > 0:
		return &ending{model.Failed, model.ReasonEmpty, "No item was found. " + c.whyEmpty()}
	case empty && n.Visits() > 0 && !c.progress.Consumed:
		return &ending{model.Failed, model.ReasonEmpty, "No page could be read. " + c.progress.FirstMissing}
	case n.Errors > 0:
		return &ending{model.Partial, cmp.Or(limit, model.ReasonFinished), fmt.Sprintf("Lost %s to errors, the first being %s.", model.Count(n.Errors, "page"), strings.TrimSuffix(c.progress.FirstError, "."))}
	}
	return &ending{Status: model.Succeeded, Reason: cmp.Or(limit, model.ReasonFinished)}
}

func (c *crawler) whyEmpty() string {
	switch {
	case c.counters.Errors > 0:
		return "The first error was " + c.progress.FirstError
	case c.counters.Offsite > 0 && c.counters.Duplicates == 0:
		return fmt.Sprintf("Left out %s to sites beyond crawl.domains.", model.Count(c.counters.Offsite, "link"))
	case c.progress.FirstMissing != "":
		return c.progress.FirstMissing
	}
	return "The report lists the selectors that matched nothing. Set crawl.allow_empty if no item is a good result."
}

// whyIncomplete gives the engine's reason why the run may not stand for the whole site.
func (c *crawler) whyIncomplete(end ending) string {
	switch {
	case end.Status == model.Cancelled:
		return "It was cancelled."
	case end.Status == model.Failed:
		return "It failed."
	case end.Status == model.Partial:
		return "Pages or deliveries were lost to errors."
	case c.run.Kind == model.KindTest:
		return "It was a test run."
	case c.run.Kind == model.KindRetry:
		return "It only tried failed pages again."
	case c.def.Consumes():
		return "It read its links from a frontier."
	case end.Reason != model.ReasonFinished:
		return fmt.Sprintf("It stopped at the limit %s.", end.Reason)
	case c.progress.Gap != "":
		return "A page that leads to others was missing: " + c.progress.Gap
	}
	return ""
}

// summary words what a run gathered.
func (c *crawler) summary(reason string) string {
	sentence := fmt.Sprintf("Got %s from %s", model.Count(c.counters.Items, "item"), model.Count(c.counters.Pages, "page"))
	switch {
	case slices.Contains(model.LimitReasons, reason):
		return sentence + ", up to the limit " + reason + "."
	case reason == model.ReasonCancelled:
		return sentence + " before it was cancelled."
	}
	return sentence + "."
}
