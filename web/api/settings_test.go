package api_test

import (
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/testkit"
)

func TestUsersAndTokens(t *testing.T) {
	r := start(t)
	r.User(model.RoleAdmin)
	r.call(201, "POST /users", `{"name": "ann", "role": "viewer", "password": "the first password"}`).has("role", `"viewer"`)
	r.call(204, "PUT /users/ann/role", `{"role": "editor"}`)
	r.call(204, "PUT /users/ann/password", `{"password": "the second password"}`)
	_, err := r.Service.Accounts.SignIn(t.Context(), access.Attempt{Name: "ann", Password: "the second password"})
	testkit.Must(t, err)
	r.walks("/users?limit=1", "role", "admin|editor")
	r.call(204, "DELETE /users/ann", "")
	r.call(409, "DELETE /users/admin", "")

	made := r.call(201, "POST /tokens", `{"name": "ci", "role": "viewer"}`)
	r.call(200, "GET /me", "", "Authorization", "Bearer "+made.text("token")).has("role", `"viewer"`)
	if strings.Contains(r.get("/tokens").has("#", "2").Body, made.text("token")) {
		t.Error("the list shows the token")
	}
	r.call(204, "DELETE /tokens/"+made.text("id"), "")
	r.call(401, "GET /me", "", "Authorization", "Bearer "+made.text("token"))
}

func TestSecretsGoInAndNeverOut(t *testing.T) {
	r := start(t)
	r.call(204, "PUT /secrets/key", `{"value": "never to be shown", "hosts": ["Shop.example"]}`)
	if got := r.get("/secrets").has("#.hosts", `[["shop.example"]]`); strings.Contains(got.Body, "never") {
		t.Errorf("the value came back: %s", got.Body)
	}
	r.call(422, "PUT /secrets/key", `{"hosts": ["other.example"]}`)
	r.call(204, "DELETE /secrets/key", "")
	r.get("/secrets").is("[]\n")
}

func TestRetention(t *testing.T) {
	r := start(t)
	r.call(200, "PUT /retention", `{"items": "720h", "logs": "0"}`)
	r.call(422, "PUT /retention", `{"items": "a month"}`).says("not a duration")
	r.call(422, "PUT /retention", `{"items": "1m"}`)
	r.get("/retention").is(`{"items":"720h"}` + "\n")
	r.get("/usage").says(`"database"`)
}

func TestFrontiers(t *testing.T) {
	r := start(t)
	const slot = "/frontiers/news%3B%20100%25/slots/a%2Cb"
	r.call(200, "POST "+slot+"/links", "https://a.example/1\r\nhttps://a.example/2\r\n").has("queued", "2")
	r.call(200, "POST "+slot+"/links?priority=-1", "https://a.example/2\nhttps://a.example/3").has("queued", "1")
	r.call(422, "POST "+slot+"/links", "https://a.example/4\nnonsense").says("line 2")
	r.get("/frontiers").has("0.name", `"news; 100%"`, "0.queued", "3")
	r.get("/frontiers/news%3B%20100%25/slots").has("#.name", `["a,b"]`)
	r.walks(slot+"/links?limit=2", "fp", "https://a.example/3,https://a.example/1|https://a.example/2")
	r.get(slot).has("queued", "3")
	r.call(200, "POST "+slot+"/retry", "").has("queued", "0")
	r.call(204, "DELETE "+slot, "")
	r.get("/frontiers").is("[]\n")
}

func TestMeetingsOfSeveralSpiders(t *testing.T) {
	r := start(t)
	r.crawl(r.shop(`          - {name: start, value: "2001-02-03T10:00:00Z"}
pipeline: {items: [{use: meeting}]}`))
	if got := strings.Count(r.get("/meetings").Body, "\n"); got != 6 {
		t.Errorf("%d meetings, want 6", got)
	}
	r.get("/meetings?spider=shop&format=ics").says("DTSTART:20010203T100000Z")
	r.get("/meetings?upcoming=true").is("")
}
