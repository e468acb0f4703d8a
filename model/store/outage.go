package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"
	"gorm.io/driver/postgres"
)

// PostgreSQL's error codes, or the classes that they start with.
const pgDiskFull = "53100"

var pgOutages = []string{
	"08",    // the connection broke
	"25P03", // it was ended for standing idle in a transaction
	"40",    // a deadlock
	"53",    // no room, memory or connection is left
	"57",    // the server is stopping or starting
	"58",    // its disk failed
}

// DiskFull reports whether err comes from a disk without room.
func DiskFull(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code == pgDiskFull
	}
	failure, _ := errors.AsType[sqlite3.Error](err)
	return failure.Code == sqlite3.ErrFull || failure.SystemErrno == syscall.ENOSPC ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Outage reports whether err comes from a database that cannot serve just now. It says
// nothing about the page or the run that was being worked on, and must cost neither.
func Outage(err error) bool {
	_, marked := errors.AsType[outage](err)
	failure, _ := errors.AsType[sqlite3.Error](err)
	return marked || failure.Code == sqlite3.ErrBusy || failure.Code == sqlite3.ErrIoErr || failure.Code == sqlite3.ErrNomem
}

// outage tells a broken connection to the database from one to a site, which gives the same errors.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// markOutage takes an error of the driver. Queries that bypass GORM must call it themselves.
func markOutage(err error) error {
	if err != nil && connectionFailed(err) {
		return outage{err}
	}
	return err
}

func connectionFailed(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, code := range pgOutages {
			if strings.HasPrefix(failure.Code, code) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network && !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

// postgresDialect marks outages among the errors of every query that GORM makes.
type postgresDialect struct{ postgres.Dialector }

func (d postgresDialect) Translate(err error) error { return markOutage(d.Dialector.Translate(err)) }
