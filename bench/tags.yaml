# The shop, read with no class or id to narrow the search.
name: tags
params: {site: "http://127.0.0.1:8000"}
start: ["%(site)s/shop/page/1.html"]
crawl: {per_host: 16}
pages:
  - name: listing
    follow:
      - {css: "article h3 a", page: product}
      - {css: "section li a"}
  - name: product
    items:
      - fields:
          - {name: sku, css: "th + td"}
          - {name: title, css: h1}
          - {name: price, css: "h1 + p", type: number}
          - {name: stock, css: "h1 + p + p", regex: '\d+', type: integer}
          - {name: description, css: "h2 + p"}
          - {name: tags, css: "table + ul li", all: true}
