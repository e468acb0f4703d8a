package site

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates"
)

const (
	flashCookie = "trawl_flash"
	// maxFlash keeps the escaped message within the 4 kB of a cookie.
	maxFlash = 1000
)

func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *Site) setCookie(c echo.Context, name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	c.SetCookie(&http.Cookie{
		Name: name, Value: value, Path: s.Prefix + "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.Scheme() == "https", SameSite: http.SameSiteLaxMode,
	})
}

// Flash leaves a message for the next page.
func (s *Site) Flash(c echo.Context, tone templates.Tone, message string) {
	s.setCookie(c, flashCookie, string(tone)+":"+url.QueryEscape(model.Clip(message, maxFlash)), time.Minute)
}

func (s *Site) takeFlash(c echo.Context) templates.Flash {
	tone, escaped, found := strings.Cut(cookieValue(c.Request(), flashCookie), ":")
	if !found {
		return templates.Flash{}
	}
	s.setCookie(c, flashCookie, "", 0)
	// A damaged message reads as none.
	text, _ := url.QueryUnescape(escaped)
	return templates.Flash{Tone: templates.Tone(tone), Text: text}
}
