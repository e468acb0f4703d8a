name: script
params: {site: "http://127.0.0.1:8000"}
start: ["%(site)s/shop/page/1.html"]
crawl: {per_host: 16}
pages:
  - {name: listing, parse: listing}
  - {name: product, parse: product}
script: |
  def listing(page):
      for href in page.css("article.shop-card h3 a::attr(href)").getall():
          follow(href, page="product")
      for href in page.css("ul.shop-pager a::attr(href)").getall():
          follow(href, page="listing")

  def product(page):
      box = page.css("div.shop-product")
      emit({
          "sku": box.css("td[data-field=sku]::text").get(),
          "title": box.css("h1::text").get(),
          "price": parse_number(box.css("p.shop-price::text").get()),
          "stock": int(re.findall(r"\d+", box.css("p.shop-stock").text())[0]),
          "description": box.css("#shop-about + p::text").get(),
          "tags": box.css("ul.shop-tags li::text").getall(),
      })
