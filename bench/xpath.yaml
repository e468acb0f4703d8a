name: xpath
params: {site: "http://127.0.0.1:8000"}
start: ["%(site)s/shop/page/1.html"]
crawl: {per_host: 16}
pages:
  - name: listing
    follow:
      - {xpath: "//article[@class='shop-card']/h3/a/@href", page: product}
      - {xpath: "//ul[@class='shop-pager']//a/@href"}
  - name: product
    items:
      - each: {xpath: "//div[@class='shop-product']"}
        fields:
          - {name: sku, xpath: ".//td[@data-field='sku']"}
          - {name: title, xpath: h1}
          - {name: price, xpath: "p[@class='shop-price']", type: number}
          - {name: stock, xpath: "p[@class='shop-stock']", regex: '\d+', type: integer}
          - {name: description, xpath: "h2[@id='shop-about']/following-sibling::p[1]"}
          - {name: tags, xpath: "ul[@class='shop-tags']/li", all: true}
