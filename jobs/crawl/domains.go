package crawl

import "strings"

// domainSet answers as model.InDomains does, but as fast for a list of thousands of sites as for one.
type domainSet map[string]bool

func newDomainSet(domains []string) domainSet {
	set := domainSet{}
	for _, domain := range domains {
		set[domain] = true
	}
	return set
}

func (d domainSet) has(host string) bool {
	for ; host != ""; _, host, _ = strings.Cut(host, ".") {
		if d[host] {
			return true
		}
	}
	return d["*"]
}
