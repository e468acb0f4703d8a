package fetch

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"trawl.example/trawl/model"
)

const (
	dialTimeout   = 30 * time.Second
	lookupTimeout = 3 * time.Second
)

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Guard is the address rule: it connects to no private address that was not allowed.
// Its refusals are model.ErrForbidden.
type Guard struct {
	Allow []netip.Prefix
	// Trusted lists host names and IP addresses that may be private.
	Trusted []string
	// Local holds the hosts that this process serves itself, without a network.
	Local map[string]DialFunc
}

// DialContext connects to address. The rule is applied to each IP address as it is dialled,
// so a name cannot pass the check with one address and then connect to another.
func (g Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if dial := g.Local[host]; dial != nil {
		return dial(ctx, network, address)
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, dialled string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(dialled)
		if err != nil {
			return err
		}
		return g.check(host, target.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

// checkTarget applies the rule to a host that a proxy will dial.
// A name that does not resolve here is left to the proxy.
func (g Guard) checkTarget(ctx context.Context, host string) error {
	if g.trusts(host) {
		return nil
	}
	lookup, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(lookup, "ip", bareHost(host))
	if model.InDomains(bareHost(host), []string{"localhost"}) {
		addresses = append(addresses, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	for _, address := range addresses {
		if err := g.check(host, address); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (g Guard) check(host string, address netip.Addr) error {
	address = innerAddress(address)
	if !isPrivate(address) || inAny(g.Allow, address) || g.trusts(host) || g.trusts(address.String()) {
		return nil
	}
	name := address.String()
	if bareHost(host) != name {
		name = fmt.Sprintf("%s (%s)", host, address)
	}
	return model.Refuse(model.ErrForbidden,
		"%s is a private address; to reach it, start the server with --allow-net %s, or for trawl run name the host in the definition",
		name, netip.PrefixFrom(address, address.BitLen()))
}

func (g Guard) trusts(host string) bool {
	host = withoutWWW(bareHost(host))
	return slices.ContainsFunc(g.Trusted, func(trusted string) bool { return withoutWWW(bareHost(trusted)) == host })
}

func bareHost(host string) string { return strings.ToLower(strings.Trim(host, "[].")) }

func withoutWWW(host string) string { return strings.TrimPrefix(host, "www.") }

var (
	// reserved are the ranges of no public host that netip counts as global and not private.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"), // carrier-grade NAT
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("::/64"),          // retired ways to write an IPv4 address
		netip.MustParsePrefix("64:ff9b:1::/48"), // local NAT64
		netip.MustParsePrefix("2001::/32"),      // Teredo
		netip.MustParsePrefix("fec0::/10"),
	}
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func isPrivate(address netip.Addr) bool {
	return !address.IsGlobalUnicast() || address.IsPrivate() || inAny(reserved, address)
}

// innerAddress gives the IPv4 address that an IPv6 address stands for, if it stands for one.
func innerAddress(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap()
	switch raw := address.As16(); {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(raw[12:]))
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(raw[2:6]))
	}
	return address
}

func inAny(prefixes []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
