package main

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/gocolly/colly/v2"
)

var crawls = map[string]func(*colly.Collector, func(product)){
	"shop": crawlShop, "csv": crawlShop, "api": crawlAPI, "tags": crawlTags, "xpath": crawlXPath, "links": crawlLinks,
}

var digits = regexp.MustCompile(`\d+`)

func newProduct(sku, title, price, stock, description string, tags []string) product {
	amount, _ := strconv.ParseFloat(strings.TrimPrefix(price, "$"), 64)
	count, _ := strconv.Atoi(digits.FindString(stock))
	return product{sku, title, amount, count, description, tags}
}

func follow(collector *colly.Collector, css string) {
	collector.OnHTML(css, func(e *colly.HTMLElement) {
		link, _, _ := strings.Cut(e.Attr("href"), "#")
		_ = e.Request.Visit(link) // the error for a page already seen
	})
}

func readProducts(collector *colly.Collector, emit func(product)) {
	collector.OnHTML("div.shop-product", func(e *colly.HTMLElement) {
		emit(newProduct(e.ChildText("td[data-field=sku]"), e.ChildText("h1"), e.ChildText("p.shop-price"),
			e.ChildText("p.shop-stock"), e.ChildText("#shop-about + p"), e.ChildTexts("ul.shop-tags li")))
	})
}

func crawlShop(collector *colly.Collector, emit func(product)) {
	follow(collector, "article.shop-card h3 a, ul.shop-pager a")
	readProducts(collector, emit)
}

func crawlLinks(collector *colly.Collector, emit func(product)) {
	follow(collector, "a[href]")
	readProducts(collector, emit)
}

func crawlTags(collector *colly.Collector, emit func(product)) {
	follow(collector, "article h3 a, section li a")
	collector.OnHTML("h1", func(e *colly.HTMLElement) {
		e.DOM = e.DOM.Parent()
		emit(newProduct(e.ChildText("th + td"), e.Text, e.ChildText("h1 + p"),
			e.ChildText("h1 + p + p"), e.ChildText("h2 + p"), e.ChildTexts("table + ul li")))
	})
}

func crawlXPath(collector *colly.Collector, emit func(product)) {
	collector.OnXML("//article[@class='shop-card']/h3/a | //ul[@class='shop-pager']//a", func(e *colly.XMLElement) {
		_ = e.Request.Visit(e.Attr("href"))
	})
	collector.OnXML("//div[@class='shop-product']", func(e *colly.XMLElement) {
		emit(newProduct(e.ChildText(".//td[@data-field='sku']"), e.ChildText("h1"), e.ChildText("p[@class='shop-price']"),
			e.ChildText("p[@class='shop-stock']"), e.ChildText("h2[@id='shop-about']/following-sibling::p[1]"),
			e.ChildTexts("ul[@class='shop-tags']/li")))
	})
}

func crawlAPI(collector *colly.Collector, emit func(product)) {
	collector.OnResponse(func(r *colly.Response) {
		var page struct {
			Results []product
			More    []string
		}
		check(json.Unmarshal(r.Body, &page))
		for _, p := range page.Results {
			emit(p)
		}
		for _, link := range page.More {
			_ = r.Request.Visit(link)
		}
	})
}
