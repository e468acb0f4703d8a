name: demo-meetings
description: The town council's meetings, with what changed since the last run.
params:
  site: http://demo.trawl.internal
timezone: America/Chicago           # the page's times have no zone
start:
  - "%(site)s/council/"
pages:
  - name: calendar
    items:
      - type: meeting
        each: {css: tr.meeting}     # one item for each row
        fields:
          - {name: title, css: .title}
          - {name: start, css: .when, type: datetime}   # the start of the range
          - name: end
            css: .when
            replace: {pattern: ', [^,]* – ', with: ', '}
            type: datetime
          - name: location
            css: .room
            expr: '{"name": value, "address": "1 Market Street, Fernhill"}'
          - {name: source, css: .title a, type: url}
          - {name: status_text, css: .status}           # read by the meeting stage
pipeline:
  items:
    - {use: meeting}                # adds id, status and defaults
    - {use: validate, schema: meeting}
    - {use: diff, key: [id]}        # adds _change: new, changed, unchanged or removed
feeds:
  - {name: meetings, format: json, indent: 2}
