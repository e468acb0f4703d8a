package editor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/definition/importer"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
)

func (e *editor) importPage(c echo.Context) error {
	return e.Render(c, http.StatusOK, view.Import("", ""))
}

// importSpider opens a file in the editor, faults and all, so that they can be mended there.
func (e *editor) importSpider(c echo.Context) error {
	file, err := upload(c)
	if err != nil {
		return err
	}
	text, err := definition.Text(file)
	if len(bytes.TrimSpace(file)) == 0 {
		err = errors.New("choose a file that is not empty, or paste its text")
	}
	if err == nil && isWebScraper(text) {
		def, notes, refusal := importer.WebScraper(file)
		if err = refusal; err == nil {
			return e.openNew(c, *def, view.Opening{Section: "pages", Notes: notes})
		}
	}
	if err != nil {
		return e.Render(c, http.StatusOK, view.Import(c.FormValue("text"), err.Error()))
	}
	return e.openImported(c, text)
}

// isWebScraper does not need the JSON to be whole, so that the importer can say what is wrong with it.
func isWebScraper(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && (gjson.Get(text, "startUrl").Exists() || gjson.Get(text, "selectors").Exists())
}

func (e *editor) openImported(c echo.Context, text string) error {
	def, problems := definition.Parse([]byte(text))
	opening := view.Opening{Source: text, Section: "pages"}
	if len(problems) > 0 {
		opening.Section = view.YAML
	}
	if _, err := e.service.Store.Spider(c.Request().Context(), def.Name); err == nil {
		opening.Section, opening.Notes = "spider", []string{"There is already a spider named " + def.Name + ". Give this one another name."}
	} else if !errors.Is(err, model.ErrNotFound) {
		return err
	}
	return e.Render(c, http.StatusOK, opening.Page())
}

// addURLs adds a pasted or uploaded list to the start URLs.
func (d *draft) addURLs(context.Context) (answer, error) {
	file, err := upload(d.c)
	if err != nil {
		return answer{}, err
	}
	urls, notes, err := importer.URLs(file)
	known, listed := map[string]bool{}, len(urls)
	var blanks []view.Edit
	for i, start := range slices.Backward(d.def.Start) {
		if known[start.URL] = true; start.URL+start.Sitemap == "" {
			blanks = append(blanks, view.Remove(view.Path{"start", i}))
		}
	}
	if urls = slices.DeleteFunc(urls, func(url string) bool { return known[url] }); len(urls) < listed {
		notes = append(notes, ui.Number(listed-len(urls))+" of them stood in the list already")
	}
	result := answer{Edits: append([]view.Edit{view.Add(view.Path{"start"}, append([]string{}, urls...)...)}, blanks...), Tone: ui.Good}
	if result.Message = "Added " + ui.Count(len(urls), "URL") + "."; len(notes) > 0 {
		result.Tone, result.Message = ui.Warn, result.Message+"\n"+strings.Join(notes, "\n")
	}
	return result, err
}

// upload gives the form's file or, without one, its text.
func upload(c echo.Context) ([]byte, error) {
	file, _, err := c.Request().FormFile("file")
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return []byte(c.FormValue("text")), nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
