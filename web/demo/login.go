package demo

import (
	"crypto/rand"
	"net/http"
)

// The one account, which the login page gives away.
const (
	Username = "demo"
	Password = "fernhill"
)

const (
	tokenCookie   = "demo_csrf"
	sessionCookie = "demo_session"
	orderCount    = 6
)

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) setCookie(name, value string) {
	http.SetCookie(v.w, &http.Cookie{Name: name, Value: value, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

func loginForm(v *visit) { v.askToSignIn("") }

func (v *visit) askToSignIn(refusal string) {
	token := rand.Text()
	v.setCookie(tokenCookie, token)
	v.render("login", "Sign in", struct{ Token, Refusal, Username, Password string }{token, refusal, Username, Password})
}

func (s *Site) signIn(v *visit) {
	switch token := v.cookie(tokenCookie); {
	case token == "" || token != v.r.PostFormValue("csrf_token"):
		http.Error(v.w, "The form's token is missing or stale.", http.StatusForbidden)
	case v.r.PostFormValue("username") != Username || v.r.PostFormValue("password") != Password:
		v.askToSignIn("That name and password do not match.")
	default:
		v.setCookie(sessionCookie, s.session)
		v.redirect("orders")
	}
}

func (s *Site) orders(v *visit) {
	if v.cookie(sessionCookie) != s.session {
		v.redirect("login")
		return
	}
	v.render("orders", "Your orders", v.products[:min(orderCount, len(v.products))])
}
