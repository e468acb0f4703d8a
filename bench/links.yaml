# The shop, found by following every link on every page.
name: links
params: {site: "http://127.0.0.1:8000"}
start: ["%(site)s/shop/page/1.html"]
crawl: {per_host: 16}
pages:
  - name: any
    follow:
      - {css: "a[href]"}
    items:
      - type: product
        each: {css: div.shop-product}
        fields:
          - {name: sku, css: "td[data-field=sku]"}
          - {name: title, css: h1}
          - {name: price, css: p.shop-price, type: number}
          - {name: stock, css: p.shop-stock, regex: '\d+', type: integer}
          - {name: description, css: "#shop-about + p"}
          - {name: tags, css: "ul.shop-tags li", all: true}
