// Trawl runs scrape jobs, from a web dashboard or the command line.
package main

import (
	"context"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	_ "time/tzdata" // for schedules on machines that have no time zones installed

	"trawl.example/trawl/jobs/cli"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/web"
	"trawl.example/trawl/web/demo"
)

// version is stamped with -ldflags "-X main.version=1.2.3".
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a checkpoint. The second is no longer caught, and ends the process at once.
	context.AfterFunc(ctx, stop)

	program := cli.Program{
		Version: version, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Local: map[string]fetch.DialFunc{demo.Host: dialDemo}, Examples: demo.Examples(), Serve: serve,
	}
	os.Exit(program.Main(ctx, os.Args[1:]))
}

// demoSite starts when it is first needed, which for most commands is never.
var demoSite = sync.OnceValue(demo.New)

func dialDemo(ctx context.Context, network, address string) (net.Conn, error) {
	return demoSite().Dial(ctx, network, address)
}

func serve(ctx context.Context, dashboard cli.Dashboard, listener net.Listener) error {
	server, err := web.New(web.Config{
		Service: dashboard.Service, Logger: dashboard.Logger, Prefix: dashboard.Prefix, Version: dashboard.Version, Demo: demoSite(),
	})
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}
