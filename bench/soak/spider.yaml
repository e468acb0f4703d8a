start: ["%(site)s/list/0"]
crawl: {timeout: 2s, retries: 3}
script: |
  def with_tax(price):
      return price * 1.2
pages:
  - name: listing
    follow:
      - {css: a.shelf, page: shelf}
      - {css: a.next}
  - name: shelf
    items:
      - each: {css: article}
        fields:
          - {name: id, css: h2, type: integer}
          - {name: price, css: p, type: number}
          - {name: gross, expr: with_tax(item.price)}
pipeline:
  items:
    - {use: validate, required: [id, price]}
    - {use: diff, key: [id]}
feeds:
  - name: lines
    uri: "%(name)s/%(run)s/%(batch_id)03d.jsonl"
    batch: {items: 50, duration: 1s}
  - name: table
    format: csv
    postprocess: [{use: gzip}]
notify:
  - {on: [succeeded], webhook: "%(site)s/hook"}
