package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Dashboard is what Program.Serve serves.
type Dashboard struct {
	Service *jobs.Service
	Logger  *slog.Logger
	// Prefix is empty, or a path with a slash at its start and none at its end.
	Prefix  string
	Version string
}

// network is a CIDR range, or one address.
type network netip.Prefix

func (n *network) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(typed); err == nil {
		typed = fmt.Sprintf("%s/%d", address, address.BitLen())
	}
	prefix, err := netip.ParsePrefix(typed)
	if err != nil {
		return fmt.Errorf("%q is not an address range; write it like 10.0.0.0/8 or 127.0.0.1", text)
	}
	*n = network(prefix.Masked())
	return nil
}

// crawlFlags belong to every command that crawls.
type crawlFlags struct {
	AllowNet []network `env:"TRAWL_ALLOW_NET" placeholder:"CIDR" help:"Private addresses that Trawl may connect to. May be repeated."`
	Chromium string    `env:"TRAWL_CHROMIUM" placeholder:"PATH" help:"Browser for pages with render. Defaults to the one on PATH."`
	URL      string    `env:"TRAWL_URL" placeholder:"URL" help:"The dashboard's public address, for links."`
	SMTP     string    `env:"TRAWL_SMTP" placeholder:"URL" help:"Mail server, as smtp://USER:PASSWORD@HOST:PORT or smtps://."`
	SMTPFrom string    `env:"TRAWL_SMTP_FROM" placeholder:"ADDRESS" help:"Sender of email."`
}

func (f crawlFlags) Validate() error {
	if parsed, err := url.Parse(f.URL); f.URL != "" && (err != nil || parsed.Host == "") {
		return fmt.Errorf("--url: %q is not a whole address; write it like https://trawl.example.com", f.URL)
	}
	return nil
}

func (f crawlFlags) apply(s *jobs.Settings) {
	for _, allowed := range f.AllowNet {
		s.Guard.Allow = append(s.Guard.Allow, netip.Prefix(allowed))
	}
	s.Chromium, s.BaseURL, s.Mail = f.Chromium, f.URL, notify.Mail{Server: f.SMTP, From: f.SMTPFrom}
}

type workerCommand struct {
	Crawl   crawlFlags `embed:""`
	MaxRuns uint16     `env:"TRAWL_MAX_RUNS" default:"4" help:"Runs that this process works on at once; 0 leaves them to other workers."`
}

func (w workerCommand) Run(ctx context.Context, c *call) error {
	return w.work(ctx, c, nil, func(*jobs.Service) error {
		c.log.Info("worker started", "version", c.Version, "max_runs", w.MaxRuns)
		<-ctx.Done()
		return nil
	})
}

// work takes runs for as long as meanwhile lasts.
func (w workerCommand) work(ctx context.Context, c *call, examples []string, meanwhile func(*jobs.Service) error) error {
	err := c.withService(ctx, func(service *jobs.Service) error {
		if err := service.Start(ctx); err != nil {
			return err
		}
		if c.flags.Database != "" && c.flags.Storage == "" {
			c.log.Warn("without --storage, only processes that share this data folder can read its batch files")
		}
		defer c.log.Info("stopping once the runs have checkpointed; a second signal exits at once")
		return meanwhile(service)
	}, w.Crawl.apply, func(s *jobs.Settings) {
		s.MaxRuns, s.Examples = cmp.Or(int(w.MaxRuns), jobs.NoRuns), examples
	})
	if errors.Is(err, context.Canceled) {
		// The signal came during the start.
		return nil
	}
	return err
}

type serveCommand struct {
	Addr   string        `env:"TRAWL_ADDR" default:"127.0.0.1:8080" help:"Address to listen on."`
	Prefix string        `env:"TRAWL_PREFIX" placeholder:"PATH" help:"Path to serve under, behind a proxy, such as /trawl."`
	Worker workerCommand `embed:""`
}

func (s serveCommand) Run(ctx context.Context, c *call) error {
	if _, _, err := net.SplitHostPort(s.Addr); err != nil {
		return model.Refuse(model.ErrBadInput, "--addr: %q is not an address; write it like 127.0.0.1:8080 or :8080", s.Addr)
	}
	// Listening comes first, so that a second server started by mistake takes no run.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	prefix := strings.TrimSuffix(path.Clean("/"+s.Prefix), "/")
	base := cmp.Or(strings.TrimRight(s.Worker.Crawl.URL, "/"), "http://"+browsable(listener.Addr())+prefix)
	return s.Worker.work(ctx, c, c.Examples, func(service *jobs.Service) error {
		code, err := service.Accounts.SetupCode(ctx)
		if store.DiskFull(err) {
			// Runs wait for room, and the API can delete some to make it.
			code = ""
			c.log.Error("the disk is full; once there is room, start again for the link that creates the first account")
		} else if err != nil {
			return err
		}
		c.log.Info("server started", "version", c.Version, "addr", listener.Addr().String())
		if code == "" {
			fmt.Fprintf(c.Stdout, "Trawl is at %s/\n", base)
		} else {
			fmt.Fprintf(c.Stdout, "Open this link to create the first account:\n\n  %s/setup?code=%s\n\n", base, code)
		}
		return c.Serve(ctx, Dashboard{Service: service, Logger: c.log, Prefix: prefix, Version: c.Version}, listener)
	})
}

func browsable(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("localhost:%d", tcp.Port)
	}
	return address.String()
}
