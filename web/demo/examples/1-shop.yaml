name: demo-shop
description: Every product of the demo shop, checked and delivered in batches.
params:
  site: http://demo.trawl.internal
start:
  - "%(site)s/shop/"
crawl:
  delay: 75ms                       # slow enough to watch the batches arrive
pages:
  - name: listing                   # start URLs get the first page type
    follow:
      - {css: article.card h2 a, page: product}
      - {css: li.next a}            # no page: another listing
  - name: product
    items:
      - type: product
        fields:
          - {name: sku, css: .sku}
          - {name: title, css: h1}
          - {name: price, css: .price, type: number}
          - {name: stock, css: .stock, regex: '\d+', type: integer, default: 0}
          - {name: tags, css: .tags li, all: true}
          - {name: image, css: img.photo, type: url}
          - {name: url, expr: page.url}
pipeline:
  items:
    - {use: validate, required: [sku, title, price]}   # the run fails if these go missing
feeds:
  - name: products
    format: csv
    batch: {items: 25}              # a new file after every 25 items
  - name: bargains
    format: jsonl
    filter: {where: item.price < 20}
    postprocess: [gzip]
