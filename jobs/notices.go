package jobs

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
)

const (
	sendersAtOnce = 16
	// The wait between attempts doubles from a second up to an hour, so these span about a day.
	mostAttempts = 36
	longestWait  = time.Hour
)

// SigningKey gives the key that signs webhooks. It follows from the key for secrets, and is stored nowhere.
func (s *Service) SigningKey(context.Context) (string, error) {
	key, err := s.Vault.Derive("webhooks")
	return notify.SigningKey(key), err
}

// checkKey warns a process whose key is not the one that the installation last started with.
func (s *Service) checkKey(ctx context.Context) error {
	const setting = "key_fingerprint"
	fingerprint, err := s.Vault.Derive("fingerprint")
	if err != nil {
		return err
	}
	last, err := s.Store.Setting(ctx, setting)
	if err != nil || last == hex.EncodeToString(fingerprint) {
		return err
	}
	if last != "" {
		s.log.Warn("this process has another key than the last that started, so it cannot read that one's secrets and signs webhooks differently; " +
			"give every process the same TRAWL_KEY or " + access.KeyFile)
	}
	return s.Store.SetSetting(ctx, setting, hex.EncodeToString(fingerprint))
}

// TestNotification sends a test message by one entry of a definition's notify list, and gives the outcome.
func (s *Service) TestNotification(ctx context.Context, source []byte, index int) error {
	checked, err := crawl.Check(source)
	if err != nil {
		return err
	}
	def := checked.Definition
	if index < 0 || index >= len(def.Notify) {
		return model.Refuse(model.ErrNotFound, "there is no notification %d", index+1)
	}
	message := &notify.Message{ID: "test_" + rand.Text(), Event: notify.Test, Spider: def.Name}
	if err := s.send(ctx, &model.Run{Spider: def.Name, Params: def.Params}, def.Notify[index], message); err != nil {
		return model.Refuse(model.ErrBadInput, "%v", err)
	}
	return nil
}

// sendNotices sends notices as they fall due, until ctx ends. See store.DueNotices for whose they are.
func (s *Service) sendNotices(ctx context.Context, commandLineSpider string) {
	var senders errgroup.Group
	senders.SetLimit(sendersAtOnce)
	s.loop(ctx, "send notifications", tick, func(ctx context.Context) error { return s.sendDue(ctx, &senders, commandLineSpider) })
	_ = senders.Wait()
}

// sendDue hands each due notice to a sender.
func (s *Service) sendDue(ctx context.Context, senders *errgroup.Group, commandLineSpider string) error {
	notices, err := s.Store.DueNotices(ctx, commandLineSpider, s.now(), 500)
	for i := 0; i < len(notices) && ctx.Err() == nil; i++ {
		senders.Go(func() error {
			// An attempt is finished through a shutdown, or it would be made twice.
			if err := s.attempt(context.WithoutCancel(ctx), &notices[i]); err != nil {
				s.log.Error("could not record a notification", "run", notices[i].RunID, "error", err)
			}
			return nil
		})
	}
	return err
}

func (s *Service) attempt(ctx context.Context, notice *model.Notice) error {
	if mine, err := s.Store.TakeNotice(ctx, notice, s.now().Add(notify.Timeout+5*time.Second)); !mine {
		return err
	}
	failure, warning := s.sendNotice(ctx, notice), ""
	notice.DueAt = nil
	switch {
	case failure == nil:
	case notify.Permanent(failure) || notice.Attempts >= mostAttempts:
		warning = fmt.Sprintf("The %s notification was not sent: %v", notice.Event, failure)
	default:
		notice.DueAt = new(s.now().Add(min(time.Second<<min(notice.Attempts-1, 20), longestWait)))
		if notice.Attempts == 1 {
			warning = fmt.Sprintf("The %s notification will be tried again: %v", notice.Event, failure)
		}
	}
	if warning != "" {
		s.log.Warn(warning, "run", notice.RunID)
	}
	return s.Store.SettleNotice(ctx, notice, warning)
}

func (s *Service) sendNotice(ctx context.Context, notice *model.Notice) error {
	run, err := s.Store.RunWithoutBatches(ctx, notice.RunID)
	if err != nil {
		return err
	}
	rules := rulesOf(run)
	if notice.Rule >= len(rules) {
		return model.Refuse(model.ErrBadInput, "the run's definition can no longer be read")
	}
	message, err := s.compose(ctx, run, notice)
	if err != nil {
		return err
	}
	return s.send(ctx, run, rules[notice.Rule], message)
}

func (s *Service) compose(ctx context.Context, run *model.Run, notice *model.Notice) (message *notify.Message, err error) {
	message = &notify.Message{
		// The time tells apart the notices of different installations.
		ID:    fmt.Sprintf("msg_%d_%d", run.CreatedAt.UnixMilli(), notice.ID),
		Event: notice.Event, Spider: run.Spider, Run: notify.Summarise(run),
	}
	if s.settings.BaseURL != "" {
		message.URL = fmt.Sprintf("%s/runs/%d", strings.TrimRight(s.settings.BaseURL, "/"), run.ID)
	}
	switch notice.Event {
	case notify.Batch:
		message.Batch, err = s.Store.Batch(ctx, notice.BatchID)
	case notify.Changed:
		var changes []model.Change
		changes, err = pipeline.Changes(ctx, s.Store, run, pipeline.ChangeQuery{Limit: notify.MostChanges})
		message.AddChanges(run.Report.Changes, changes)
	}
	return message, err
}

// send reads only the secrets that the rule names: a run may have failed for lack of another.
func (s *Service) send(ctx context.Context, run *model.Run, rule model.Notification, message *notify.Message) (err error) {
	sender := notify.Sender{Guard: s.settings.Guard, Trusting: run.Origin == model.FromCommandLine, Vars: run.Vars(), Mail: s.settings.Mail}
	if sender.Secrets, err = s.secrets(ctx, model.SecretNames(rule.Webhook)); err != nil {
		return err
	}
	if sender.SigningKey, err = s.SigningKey(ctx); err != nil {
		return err
	}
	return sender.Send(ctx, rule, message)
}
