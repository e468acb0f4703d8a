package jobs_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

func TestRetentionSparesBaselinesAndUndeliveredBatches(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, site, ctx := r.start(), newSite(t), t.Context()
		r.save(site.spider("shop", "crawl: {cache: true}\npipeline: {items: [{use: diff, key: [n]}]}\nfeeds: [{uri: all.jsonl, overwrite: true}]"))
		old := r.ends(r.launch("shop"), model.Succeeded).ID
		baseline := r.ends(r.launch("shop"), model.Succeeded).ID
		site.broken.Store(true)
		held := r.ends(r.launch("shop"), model.Partial)
		parts := func(id int64) string { return fmt.Sprint(ok(r.Store.Expired(ctx, id))(t)) }
		usage := func(kind string) int64 {
			all := ok(r.Usage(ctx))(t)
			return all[slices.IndexFunc(all, func(u model.Usage) bool { return u.Kind == kind })].Bytes
		}
		for _, kind := range []string{"database", "items", "logs", "cache", "files", "exports"} {
			if usage(kind) == 0 {
				t.Errorf("%s takes no room", kind)
			}
		}

		r.clock.pass(400 * 24 * time.Hour)
		r.start()
		eventually(t, "the logs to expire", func() bool { return parts(held.ID) == "[logs]" })
		if parts(old) != "[logs]" || usage("cache") != 0 || usage("logs") != 0 {
			t.Errorf("by default: %s; %v", parts(old), ok(r.Usage(ctx))(t))
		}

		if ok(r.Store.SnapshotSpaces(ctx, old))(t) != nil || ok(r.Store.SnapshotSpaces(ctx, baseline))(t) == nil {
			t.Error("only the baseline should have kept its copy for diff")
		}

		day := model.Duration(24 * time.Hour)
		is(t, r.SetRetention(ctx, model.Retention{Runs: model.Duration(30 * time.Minute)}), model.ErrBadInput)
		is(t, r.SetRetention(ctx, model.Retention{Items: day, Files: day}), nil)
		r.start()
		eventually(t, "the items and files to expire", func() bool { return parts(old) == "[files items logs]" })
		for record, err := range r.Store.Records(ctx, old, 0) {
			t.Fatalf("an expired item is left: %v, %v", record, err)
		}
		is(t, r.SetRetention(ctx, model.Retention{Runs: day}), nil)
		r.start()
		eventually(t, "the run to expire", func() bool { return len(r.runs("")) == 2 })
		if parts(baseline) != "[logs]" || parts(held.ID) != "[logs]" {
			t.Errorf("the baseline lost %s, and the held run %s", parts(baseline), parts(held.ID))
		}

		is(t, r.Redeliver(ctx, held.Batches[0].ID), nil)
		if lines := bytes.Count(ok(os.ReadFile(filepath.Join(r.folder, "exports", "all.jsonl")))(t), []byte("\n")); lines != sitePages-1 {
			t.Errorf("the released batch has %d lines", lines)
		}
	})
}

func TestARunWhoseItemsHaveExpiredIsNotComparedWith(t *testing.T) {
	t.Parallel()
	r, site := newRig(t).start(), newSite(t)
	r.save(site.spider("shop", ""))
	is(t, r.Store.Expire(t.Context(), r.ends(r.launch("shop"), model.Succeeded).ID, model.PartItems), nil)
	r.save(site.spider("shop", "pipeline: {items: [{use: diff, key: [n]}]}"))
	if changes := r.ends(r.launch("shop"), model.Succeeded).Report.Changes; changes.Any() {
		t.Errorf("%+v", changes)
	}
}

// fill gives an installation a bit of everything, and gives the check that another has it all.
func (r *rig) fill(site *site) (check func(*rig)) {
	t, ctx := r.t, r.t.Context()
	is(t, r.Vault.Set(ctx, model.Secret{Name: "KEY", Value: "hunter2", Hosts: []string{"127.0.0.1"}}), nil)
	token, _, err := r.Accounts.CreateToken(ctx, "ci", model.RoleViewer)
	is(t, err, nil)
	r.save(site.spider("shop", `crawl: {cache: true, headers: {X-Key: "%(secret.KEY)s"}}
pipeline: {items: [{use: diff, key: [n]}]}
schedules: [{every: 1h}]
feeds: [{format: csv, batch: {items: 4}, postprocess: [gzip]}]`))
	run := r.ends(r.launch("shop"), model.Succeeded)
	is(t, r.DeleteRun(ctx, r.ends(r.launch("shop"), model.Succeeded).ID), nil)
	next := r.next()

	return func(other *rig) {
		is(t, failure(other.Accounts.ByToken(ctx, token)), nil)
		copied := ok(other.Store.Run(ctx, run.ID))(t)
		for i, batch := range copied.Batches {
			plan, config, err := other.Engine.Feeds(ctx, copied)
			is(t, err, nil)
			sum := sha256.New()
			is(t, ok(plan.OpenBatch(ctx, config, batch))(t).Write(sum), nil)
			if fmt.Sprintf("%x", sum.Sum(nil)) != run.Batches[i].SHA256 {
				t.Errorf("batch %d has changed", batch.Number)
			}
		}
		later := other.ends(other.launch("shop"), model.Succeeded)
		if len(copied.Batches) != 2 || later.ID <= run.ID+1 || later.Report.Changes.Unchanged != sitePages || other.next().Sub(next).Abs() > time.Millisecond {
			t.Errorf("%d batches; the next run is %+v, and the next firing %v", len(copied.Batches), later, other.next())
		}
	}
}

func TestARestoredBackupServesTheSameBatches(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, slow, ctx := r.start(), shutSite(t), t.Context()
		check := r.fill(newSite(t))
		r.save(slow.spider("slow", ""))
		going := r.until(r.launch("slow"), atTheGate).ID
		var backup bytes.Buffer
		is(t, r.BackupWithKey(ctx, &backup), nil)
		slow.shut.Store(false)

		restored := newRig(t)
		if r.database != "" {
			restored.database = storetest.Postgres(t)
		}
		var settings jobs.Settings
		restored.settings(&settings)
		for _, cut := range []int{0, backup.Len() / 2, backup.Len() - 4} {
			is(t, jobs.Restore(ctx, settings, bytes.NewReader(backup.Bytes()[:cut])), model.ErrBadInput)
		}
		is(t, jobs.Restore(ctx, settings, bytes.NewReader(backup.Bytes())), nil)
		is(t, jobs.Restore(ctx, settings, &backup), model.ErrConflict)
		restored = restored.start()
		check(restored)
		is(t, storetest.ExpireLease(ctx, restored.Store, going), nil)
		if run := restored.ends(going, model.Succeeded); run.Items != sitePages {
			t.Errorf("the run that was going has %d items", run.Items)
		}
	})
}

func TestMovingToPostgres(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	check := r.fill(newSite(t))
	settings := jobs.Settings{Folder: r.folder, Database: storetest.Postgres(t), Storage: t.TempDir()}
	is(t, jobs.MoveToPostgres(t.Context(), settings), model.ErrConflict)
	is(t, r.Close(), nil)
	is(t, jobs.MoveToPostgres(t.Context(), settings), nil)
	is(t, jobs.MoveToPostgres(t.Context(), settings), model.ErrConflict)

	is(t, os.RemoveAll(filepath.Join(r.folder, "files")), nil)
	r.database = settings.Database
	check(r.start(func(s *jobs.Settings) { s.Storage = settings.Storage }))
}
