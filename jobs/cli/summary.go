package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"trawl.example/trawl/model"
)

// batchesListed is how many files of a run its summary names.
const batchesListed = 10

// summarise says how a run came out, and where its data went.
func (c *call) summarise(run *model.Run) {
	if !run.Status.Ended() {
		cause := map[string]string{model.ReasonPaused: "was paused", model.ReasonDiskFull: "stopped on a full disk"}[run.Reason]
		c.say("Run %d of %s %s after %s and %s. Continue it with: trawl run %s --resume",
			run.ID, run.Spider, cmp.Or(cause, "was interrupted"), model.Count(run.Pages, "page"), model.Count(run.Items, "item"), c.definitionFile)
		return
	}
	if run.Pages > 0 {
		printReport(c.console, run.Report)
	}
	c.say("Run %d of %s: %s (%s) in %s. %s", run.ID, run.Spider, run.Status, run.Reason,
		run.EndedAt.Sub(*run.StartedAt).Round(time.Millisecond), run.Message)
	if run.Status == model.Succeeded && !run.Complete {
		c.say("The run is not complete. %s", run.Incomplete)
	}
	if run.Drift != "" {
		c.say("%s", run.Drift)
	}
	c.listBatches(run.Batches)
}

func (c *call) listBatches(batches []model.Batch) {
	for _, batch := range batches[:min(len(batches), batchesListed)] {
		where := cmp.Or(batch.URI, batch.Filename+", in Trawl's own storage")
		c.say("  %s: %s (%s, %s) %s", batch.State, where, model.Count(batch.Items, "item"), humanize.Bytes(uint64(batch.Bytes)), batch.Note)
	}
	if more := len(batches) - batchesListed; more > 0 {
		c.say("  and %s", model.Count(more, "more file"))
	}
	if len(batches) > 0 && !slices.ContainsFunc(batches, func(b model.Batch) bool { return b.URI != "" }) {
		c.say("Add -o FILE for a file here.")
	}
}
