package meeting_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
)

func TestTitlesAndStatus(t *testing.T) {
	for raw, want := range map[string]string{
		"Board Meeting - Canceled":             "Board Meeting cancelled",
		"**CANCELLED** Board":                  "Board cancelled",
		"Board [POSTPONED]: Budget":            "Board: Budget cancelled",
		"Board\u00a0Cancelled\u00a0Session":    "Board Session cancelled",
		"BoardCANCELLED":                       "Board cancelled",
		"CANCEL - Board":                       "Board cancelled",
		"Board Cancellation":                   "Board cancelled",
		"Cancelled and Rescheduled: Board":     "and: Board cancelled",
		"Board | Cancelled":                    "Board cancelled",
		"Cancellation Policy Committee":        "Cancellation Policy Committee tentative",
		"Hearing on cancellation of the lease": "Hearing on cancellation of the lease tentative",
		"Motion to postpone the vote":          "Motion to postpone the vote tentative",
		"-5 Club ()":                           "-5 Club () tentative",
	} {
		m := meeting.Source{Zone: time.UTC}.Normalise(model.Object{{Name: "title", Value: raw}}, time.Time{})
		if got := model.Text(m.Get("title")) + " " + model.Text(m.Get("status")); got != want {
			t.Errorf("%q gives %q, want %q", raw, got, want)
		}
	}
}

// A wall clock keeps its digits in every zone, and means what Go says it does unless it is skipped or repeated.
func TestWallClocksKeepTheirDigits(t *testing.T) {
	const layout = "2006-01-02T15:04:05"
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"America/Chicago", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for range 5000 {
			instant := time.Date(2026, 1, 1, 0, 30*random.IntN(48*365), 0, 0, time.UTC).In(zone)
			got, ok := meeting.ParseTime(instant.Format(layout), zone)
			if !ok || got.Format(layout) != instant.Format(layout) || got.In(zone).Format(layout) != instant.Format(layout) {
				t.Fatalf("%v in %s reads as %v", instant, name, got)
			}
			if got, _ = meeting.ParseTime(instant.UTC().Format(time.RFC3339), zone); got.Format(time.RFC3339) != instant.Format(time.RFC3339) {
				t.Fatalf("%v in %s, given in UTC, reads as %v", instant, name, got)
			}
		}
	}
}
