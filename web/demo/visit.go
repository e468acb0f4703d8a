package demo

import (
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed pages
var pageFiles embed.FS

var pages = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(pageFiles, "pages/*")) })

// visit is one request, with the site as it stood when the request came.
type visit struct {
	w http.ResponseWriter
	r *http.Request
	state
}

// page is what every template is given.
type page struct {
	Title string
	// Root is the relative path to the top of the site.
	Root string
	Data any
}

func (v *visit) render(name, title string, data any) {
	root := "./" + strings.Repeat("../", strings.Count(v.r.URL.Path, "/")-1)
	// Styles and pictures are inline, so that a fetched copy of a page looks right on its own.
	v.w.Header().Set("Content-Security-Policy", "default-src 'self'; style-src 'unsafe-inline'; script-src 'unsafe-inline'")
	v.write("text/html; charset=utf-8", name, page{Title: title, Root: root, Data: data})
}

func (v *visit) write(contentType, name string, data any) {
	var body strings.Builder
	if err := pages().ExecuteTemplate(&body, name, data); err != nil {
		http.Error(v.w, err.Error(), http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", contentType)
	fmt.Fprint(v.w, v.withRenamedClasses(body.String()))
}

var classAttribute = regexp.MustCompile(`class="[^"]*"`)

func (s state) withRenamedClasses(body string) string {
	for _, rename := range s.renamed {
		body = classAttribute.ReplaceAllStringFunc(body, func(attribute string) string {
			classes := strings.Fields(strings.Trim(strings.TrimPrefix(attribute, "class="), `"`))
			if i := slices.Index(classes, rename[0]); i >= 0 {
				classes[i] = rename[1]
			}
			return `class="` + strings.Join(classes, " ") + `"`
		})
	}
	return body
}

// redirect keeps the target relative, where http.Redirect would drop the path that the site is served under.
func (v *visit) redirect(target string) {
	v.w.Header().Set("Location", target)
	v.w.WriteHeader(http.StatusSeeOther)
}

func home(v *visit) { v.render("home", "A small town to practise on", nil) }

func robots(v *visit) {
	fmt.Fprintf(v.w, "User-agent: *\nDisallow: /shop/basket\n\nSitemap: http://%s/sitemap.xml\n", v.r.Host)
}

func sitemap(v *visit) {
	paths := []string{"", "shop/", "council/"}
	for _, product := range v.products {
		paths = append(paths, "shop/products/"+product.Slug())
	}
	v.w.Header().Set("Content-Type", "application/xml")
	fmt.Fprint(v.w, `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`+"\n")
	for _, path := range paths {
		fmt.Fprintf(v.w, "<url><loc>http://%s/%s</loc></url>\n", template.HTMLEscapeString(v.r.Host), path)
	}
	fmt.Fprint(v.w, "</urlset>\n")
}
