package web

import (
	"context"
	"crypto/rand"
	"regexp"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model/access"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/site"
)

// localPath matches a path of this server, and nothing that a browser would read as another host.
var localPath = regexp.MustCompile(`^/([^/\\\s][^\\\s]*)?$`)

func nextPath(query site.Query) string {
	if next := query.Get("next"); localPath.MatchString(next) {
		return next
	}
	return "/"
}

// door shows a page to strangers, and sends on those who are signed in.
func (s *Server) door(load site.Loader) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, err := s.Accounts.BySession(c.Request().Context(), site.Session(c)); err == nil {
			return s.Redirect(c, nextPath(site.QueryOf(c)))
		}
		if site.Session(c) == "" {
			// The cookie opens nothing. It only binds the form's CSRF token to this browser.
			s.SetSession(c, rand.Text())
		}
		return s.Show(c, load)
	}
}

func (s *Server) signInPage(ctx context.Context, query site.Query) (site.View, error) {
	needsSetup, err := s.Accounts.NeedsSetup(ctx)
	return site.View{Component: pages.SignIn(nextPath(query), needsSetup)}, err
}

func (s *Server) setupPage(ctx context.Context, query site.Query) (site.View, error) {
	return site.View{Component: pages.Setup(query.Get("code"))}, s.Accounts.CheckSetup(ctx, query.Get("code"))
}

func (s *Server) signIn(c echo.Context) error {
	query := site.QueryOf(c)
	session, err := s.Accounts.SignIn(c.Request().Context(), access.Attempt{
		Name: query.Get("name"), Password: query.Get("password"), Address: c.RealIP(), Agent: c.Request().UserAgent(),
	})
	if err != nil {
		return s.Again(c, err, s.signInPage)
	}
	s.SetSession(c, session)
	return s.Redirect(c, nextPath(query))
}

func (s *Server) setUp(c echo.Context) error {
	query := site.QueryOf(c)
	if _, err := s.Accounts.Setup(c.Request().Context(), query.Get("code"), query.Get("name"), query.Get("password")); err != nil {
		return s.Again(c, err, s.setupPage)
	}
	return s.signIn(c)
}

func (s *Server) signOut(c echo.Context) error {
	if err := s.Accounts.SignOut(c.Request().Context(), site.Session(c)); err != nil {
		return err
	}
	s.SetSession(c, "")
	return s.Redirect(c, "/signin")
}
