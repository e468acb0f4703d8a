package frontier

import (
	"fmt"
	"net/url"
	"strings"

	"trawl.example/trawl/model"
)

// service is where a remote frontier is.
type service struct {
	// endpoint is what stands before /hcf.
	endpoint *url.URL
	project  string
	// key may hold a secret's marker.
	key string
}

func compileService(r *model.RemoteFrontier, vars model.Object, problems *model.Problems) *service {
	const path = "frontier.remote."
	s := &service{endpoint: &url.URL{}}
	endpoint, err := model.Expand(r.Endpoint, vars, model.InURL)
	if problems.Check(path+"endpoint", err) {
		parsed, err := url.Parse(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/hcf"))
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil {
			problems.Add(path+"endpoint", "give the service's address, such as https://trawl.example, and put its key in auth")
		} else {
			s.endpoint = parsed
		}
	}
	if s.project, err = model.Expand(r.Project, vars, nil); problems.Check(path+"project", err) && model.CheckFrontierName(s.project) != nil {
		problems.Add(path+"project", "give the project's number; another Trawl takes any")
	}
	s.key, err = model.Expand(r.Auth, vars, nil)
	problems.Check(path+"auth", err)
	return s
}

// localName names the local frontier that holds the copies of a remote one.
func (s *service) localName(frontier string) string {
	return fmt.Sprintf("%s@%s,%s", frontier, strings.ReplaceAll(s.endpoint.Host+s.endpoint.Path, "/", ","), s.project)
}
