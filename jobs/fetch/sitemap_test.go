package fetch

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/model"
)

const urlset = `<?xml version="1.0" encoding="UTF-8"?><!-- made by a plugin -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://images.example/">
<url><loc> http://h/a?x=1&amp;y=2&copy=3 </loc><image:image><image:loc>http://h/a.png</image:loc></image:image></url>
<url><lastmod>2026</lastmod><loc><![CDATA[/é]]></loc></url><url><loc/></url><url><loc>mailto:a@h</loc></url></urlset>`

const urlsetEntries = "http://h/a?x=1&y=2&copy=3 http://h/%C3%A9"

func listSitemap(resp *model.Response) (string, error) {
	var urls []string
	for entry, err := range Sitemap(resp, 10_000) {
		if err != nil {
			return "", err
		}
		if entry.Index {
			entry.URL = "index:" + entry.URL
		}
		urls = append(urls, entry.URL)
	}
	return strings.Join(urls, " "), nil
}

func TestSitemapForms(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, "UTF-8", "UTF-16", 1))
		return encoded
	}
	for _, c := range [][3]string{
		{"/s", urlset, urlsetEntries},
		{"/s", "\uFEFF\r\n" + urlset + "<b>cached", urlsetEntries},
		{"/s", utf16(urlset), urlsetEntries},
		{"/s", strings.NewReplacer("UTF-8", "ISO-8859-1", "é", "\xe9").Replace(urlset), urlsetEntries},
		{"/s", pack(urlset, "gzip", "gzip"), urlsetEntries},
		{"/s", "<urlset/>", ""},
		{"/s", `<s:sitemapindex xmlns:s="x"><s:sitemap><s:loc>http://h/1.xml</s:loc></s:sitemap></s:sitemapindex>`, "index:http://h/1.xml"},
		{"/s", utf16("Our pages\r\n\r\n http://h/a \r\nhttp://h/b"), "http://h/a http://h/b"},
		{"/robots.txt", "User-agent: *\nsitemap: http://h/1.xml # main\nSITEMAP:/2.xml", "index:http://h/1.xml index:http://h/2.xml"},
	} {
		got, err := listSitemap(&model.Response{URL: "http://h" + c[0], Body: []byte(c[1])})
		is(t, err, nil)
		equal(t, fmt.Sprintf("%.40q", c[1]), got, c[2])
	}
}

func TestSitemapGzippedTwice(t *testing.T) {
	s := newSite(t, pages{"/sitemap.xml.gz": reply(200, pack(urlset, "gzip", "gzip"), "Content-Encoding", "gzip")})
	got, err := listSitemap(get(t, newClient(t, Config{}), s.URL+"/sitemap.xml.gz"))
	is(t, err, nil)
	equal(t, "URLs", got, "http://h/a?x=1&y=2&copy=3 "+s.URL+"/%C3%A9")
}

func TestSitemapFaults(t *testing.T) {
	for body, want := range map[string]string{
		"<!DOCTYPE html><html><p>Not found":    "starts with <html>",
		"":                                     "neither XML nor a list",
		"<?xml version='1.0'?>":                "no <urlset>",
		urlset[:len(urlset)-9]:                 "unexpected EOF",
		pack(urlset, "gzip")[:150]:             "gzip",
		"<urlset>" + strings.Repeat("<a>", 99): "nest more than",
		pack("<urlset>"+strings.Repeat(" ", 20_000), "gzip"): "max_body",
	} {
		_, err := listSitemap(&model.Response{URL: "http://h/s", Body: []byte(body)})
		says(t, err, want)
	}
}

func TestSitemapIsStreamed(t *testing.T) {
	// Unpacking it all would pass the limit.
	body := pack("<urlset>"+strings.Repeat("<url><loc>http://h/</loc></url>", 50_000), "gzip")
	read := 0
	for _, err := range Sitemap(&model.Response{URL: "http://h/s", Body: []byte(body)}, 100_000) {
		if read++; err != nil || read == 1000 {
			break
		}
	}
	equal(t, "entries", read, 1000)
}

func BenchmarkSitemap(b *testing.B) {
	resp := &model.Response{URL: "http://h/s", Body: []byte(pack("<urlset>"+strings.Repeat("<url><loc>http://shop.example/item/1</loc></url>", 50_000)+"</urlset>", "gzip"))}
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range Sitemap(resp, 64<<20) {
			is(b, err, nil)
		}
	}
}

func FuzzSitemap(f *testing.F) {
	f.Add(urlset)
	f.Add("http://h/a\n")
	f.Fuzz(func(t *testing.T, body string) {
		if urls, _ := listSitemap(&model.Response{URL: "http://h/s", Body: []byte(body)}); strings.ContainsAny(urls, "#\r\n") {
			t.Errorf("%q cannot be sent", urls)
		}
	})
}
