package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	productsPerPage   = 12
	productsPerAnswer = 25
)

func listing(v *visit) {
	last := max(1, (len(v.products)+productsPerPage-1)/productsPerPage)
	number, err := strconv.Atoi(cmp.Or(v.r.FormValue("page"), "1"))
	if err != nil || number < 1 || number > last {
		http.NotFound(v.w, v.r)
		return
	}
	start := (number - 1) * productsPerPage
	v.render("listing", "Fernhill Home Goods", struct {
		Products                     []Product
		Number, Previous, Next, Last int
	}{v.products[start:min(start+productsPerPage, len(v.products))], number, number - 1, (number + 1) % (last + 1), last})
}

// product answers 404 itself when the address names none.
func (v *visit) product() (Product, bool) {
	slug := strings.TrimSuffix(v.r.PathValue("slug"), ".svg")
	i := slices.IndexFunc(v.products, func(p Product) bool { return p.Slug() == slug })
	if i < 0 {
		http.NotFound(v.w, v.r)
		return Product{}, false
	}
	return v.products[i], true
}

func productPage(v *visit) {
	if product, ok := v.product(); ok {
		v.render("product", product.Title, product)
	}
}

func productImage(v *visit) {
	if product, ok := v.product(); ok {
		v.write("image/svg+xml", "picture", product)
	}
}

// deals is empty until its script has run.
func deals(v *visit) { v.render("deals", "Today's deals", nil) }

type apiProduct struct {
	SKU      string      `json:"sku"`
	Title    string      `json:"title"`
	Category string      `json:"category"`
	Price    json.Number `json:"price"`
	Stock    int         `json:"stock"`
}

// productsAPI pages by a cursor, which is the last stock code given.
func productsAPI(v *visit) {
	answer := struct {
		Products []apiProduct `json:"products"`
		Next     *string      `json:"next_cursor"`
	}{Products: []apiProduct{}}
	for _, p := range v.products {
		if len(answer.Products) == productsPerAnswer {
			answer.Next = &answer.Products[productsPerAnswer-1].SKU
			break
		}
		if p.SKU() > v.r.FormValue("cursor") {
			answer.Products = append(answer.Products, apiProduct{p.SKU(), p.Title, p.Category, json.Number(p.Price()[1:]), p.Stock})
		}
	}
	v.w.Header().Set("Content-Type", "application/json")
	text, _ := json.MarshalIndent(answer, "", "  ") // It holds only text and numbers.
	fmt.Fprintf(v.w, "%s\n", text)
}
