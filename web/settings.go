package web

import (
	"context"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/site"
)

const (
	usersPath  = "/settings/users"
	tokensPath = "/settings/tokens"
)

func (s *Server) accountPage(ctx context.Context, query site.Query) (site.View, error) {
	sessions, err := s.Accounts.Sessions(ctx, query.Caller.UserID)
	sessions, paging := window(sessions, "/settings", query)
	return site.View{Component: pages.Account(sessions, paging, query.Caller.SessionID)}, err
}

func (s *Server) changePassword(ctx context.Context, query site.Query) (string, string, error) {
	return "/settings", "Your password is changed, and your other sessions have ended.",
		s.Accounts.ChangePassword(ctx, query.Caller, query.Get("old"), query.Get("password"))
}

func (s *Server) endSession(ctx context.Context, query site.Query) (string, string, error) {
	return "/settings", "That session has ended.", s.Accounts.EndSession(ctx, query.Caller.UserID, query.Int("id"))
}

func (s *Server) usersPage(ctx context.Context, query site.Query) (site.View, error) {
	users, err := s.Accounts.Users(ctx)
	return site.View{Component: pages.Users(window(users, usersPath, query))}, err
}

func (s *Server) addUser(ctx context.Context, query site.Query) (string, string, error) {
	role, err := model.ParseRole(query.Get("role"))
	if err == nil {
		_, err = s.Accounts.AddUser(ctx, query.Get("name"), query.Get("password"), role)
	}
	return usersPath, "The user is added, and can sign in now.", err
}

func (s *Server) setRole(ctx context.Context, query site.Query) (string, string, error) {
	role, err := model.ParseRole(query.Get("role"))
	if err == nil {
		err = s.Accounts.SetRole(ctx, query.Get("user"), role)
	}
	if err == nil && query.Get("user") == query.Caller.Name {
		// The list of users may no longer be theirs to see.
		return "/settings", "Your role is changed.", nil
	}
	return usersPath, "The role is changed.", err
}

func (s *Server) setPassword(ctx context.Context, query site.Query) (string, string, error) {
	return usersPath, "The password is set.", s.Accounts.SetPassword(ctx, query.Get("user"), query.Get("password"))
}

func (s *Server) removeUser(ctx context.Context, query site.Query) (string, string, error) {
	return usersPath, "The user is removed.", s.Accounts.RemoveUser(ctx, query.Get("user"))
}

func (s *Server) tokensPage(ctx context.Context, query site.Query) (site.View, error) {
	return s.tokensWith(ctx, query, "")
}

// tokensWith shows a token that was just made above the list.
func (s *Server) tokensWith(ctx context.Context, query site.Query, fresh string) (site.View, error) {
	tokens, err := s.Accounts.Tokens(ctx)
	tokens, paging := window(tokens, tokensPath, query)
	return site.View{Component: pages.Tokens(tokens, paging, fresh)}, err
}

// createToken answers with the page itself: a redirect would have to carry the token in a cookie or URL.
func (s *Server) createToken(c echo.Context) error {
	ctx, query := c.Request().Context(), site.QueryOf(c)
	role, err := model.ParseRole(query.Get("role"))
	if err != nil {
		return s.Again(c, err, s.tokensPage)
	}
	fresh, _, err := s.Accounts.CreateToken(ctx, query.Get("name"), role)
	if err != nil {
		return s.Again(c, err, s.tokensPage)
	}
	return s.Show(c, func(ctx context.Context, query site.Query) (site.View, error) { return s.tokensWith(ctx, query, fresh) })
}

func (s *Server) revokeToken(ctx context.Context, query site.Query) (string, string, error) {
	return tokensPath, "The token is revoked.", s.Accounts.RevokeToken(ctx, query.Int("id"))
}
