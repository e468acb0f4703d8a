package form

import "slices"

// section is a tab of the editor.
type section struct {
	name, label string
	// owns lists the top-level keys that it edits.
	owns []string
	keys func() []key
}

const pagesSection = "pages"

func sections() []section {
	return []section{
		{"spider", "Start", []string{"name", "description", "start", "params", "timezone", "locale"}, spiderKeys},
		{pagesSection, "Pages", []string{"pages"}, pageKeys},
		{"crawl", "Crawl", []string{"crawl", "files"}, crawlKeys},
		{"pipeline", "Pipeline", []string{"pipeline"}, pipelineKeys},
		{"feeds", "Feeds", []string{"feeds"}, feedsKeys},
		{"schedules", "Schedules", []string{"schedules"}, schedulesKeys},
		{"notify", "Notifications", []string{"notify"}, notifyKeys},
		{"frontier", "Frontier", []string{"frontier"}, frontierKeys},
		{"script", "Script", []string{"script"}, scriptKeys},
	}
}

func spiderKeys() []key {
	return []key{
		text("name", "Name", "shop").hint("Letters, digits, dots, hyphens and underscores."),
		text("description", "Description", "What this spider collects"),
		list("start", "Start URLs", "URL", startKeys).compact().hint("A URL may hold a range, as in ?page=[1-50].").then(addStart),
		pairs("params", "Params", "city: Berlin").hint("A URL reads one as %(city)s. Give one name and its default on each line; a run may change them."),
		text("timezone", "Time zone", "UTC").half().hint("For dates that name none."),
		text("locale", "Locale", "The page's own").half().hint("Settles 1.234 and 03/04/2026."),
	}
}

func startKeys() []key {
	return slices.Concat([]key{source("", "Start URL", "https://", "url", "sitemap")}, more(
		pick("page", "Page type", "The first", pageNames),
		code("match", "Only sitemap URLs that match", "/product/").half(),
		pairs("data", "Data for the page", "category: kitchen"),
	), sendingKeys())
}

func crawlKeys() []key {
	return []key{
		group("Pace",
			plain("crawl.per_host", "Requests at once to one host", "2"),
			plain("crawl.delay", "Gap between them", "None, or such as 500ms"),
			check("crawl.robots", "Obey robots.txt", true).half(),
			check("crawl.cache", "Cache pages and revalidate them", false).half(),
			plain("crawl.concurrency", "Requests at once in all", "64").more(),
			plain("crawl.retries", "Retries", "2").more(),
			plain("crawl.timeout", "Timeout", "30s").more(),
			plain("crawl.max_body", "Largest page", "64MiB").more(),
		),
		group("Limits",
			plain("crawl.max_pages", "Most pages", "No limit"),
			plain("crawl.max_items", "Most items", "No limit"),
			plain("crawl.max_depth", "Most links deep", "No limit"),
			plain("crawl.max_duration", "Longest run", "No limit, or such as 1h"),
			lines("crawl.domains", "Domains to stay on", "The start URLs' hosts").hint("One on each line, with their subdomains. * is any."),
			check("crawl.allow_empty", "A run with no items may succeed", false).more(),
		),
		group("Identity",
			text("crawl.user_agent", "User agent", "Mozilla/5.0 (compatible; Trawl/1)"),
			pairs("crawl.headers", "Headers", "Authorization: Bearer %(secret.TOKEN)s").hint("Keep passwords under Settings, and name them as %(secret.NAME)s."),
			pairs("crawl.cookies", "Cookies", "currency: EUR").more(),
			text("crawl.auth.username", "Basic auth name", "").half().more(),
			code("crawl.auth.password", "Basic auth password", "%(secret.PASSWORD)s").half().more(),
			lines("crawl.proxies", "Proxies, used in turn", "http://proxy.example:3128").more(),
		),
		group("Downloads", code("files.uri", "Where fields of type file are stored", "Trawl's own storage")),
	}
}

func schedulesKeys() []key {
	return []key{list("schedules", "Schedules", "schedule", func() []key {
		return append([]key{
			code("cron", "At times (cron)", "0 6 * * *").half(),
			text("timezone", "Time zone", "The spider's").half(),
			plain("every", "Or every", "Such as 90m"),
			pick("after", "Or after this spider succeeds", "None", func(b *builder) []string { return b.Spiders }),
			check("enabled", "Switched on", true),
		}, more(
			pick("overlap", "If it is still running", "Skip this time", oneOf("queue|Wait for it", "replace|Cancel it")),
			plain("jitter", "Random delay of up to", "None"),
			check("catch_up", "After downtime, run once for all that were missed", true),
			pairs("params", "Params for these runs", "city: Paris"),
		)...)
	}).hint("Run the spider by itself. Pick a preset, then adjust it.").then(addSchedule).each(explainSchedule)}
}

func notifyKeys() []key {
	events := oneOf("failed|Failed", "partial|Partial", "succeeded|Succeeded", "changed|Data changed", "batch|Each batch")
	return []key{list("notify", "Notifications", "notification", func() []key {
		return []key{
			ticks("on", "When", events).hint("With none ticked: failed and partial."),
			code("webhook", "Webhook", "https://hooks.slack.com/services/…"),
			lines("email", "Or email addresses", "ops@example.com"),
		}
	}).hint("Hear of failures and changes, by webhook, Slack or email.").each(offerTestMessage)}
}

func frontierKeys() []key {
	reasons := oneOf("finished", "max_pages", "max_items", "max_depth", "max_duration")
	return []key{group("Frontier", append([]key{
		text("frontier.name", "Name", "None").half(),
		plain("frontier.slots", "Slots", "8"),
		text("frontier.consume", "Slot to read", "None, a slot, or all").half(),
		pick("frontier.page", "Page type of its links", "The first", pageNames),
		check("frontier.start_next", "Start another run while links remain", false),
	}, more(
		ticks("frontier.start_next_on", "Start it after these reasons", reasons),
		plain("frontier.max_links", "Links for one run", "1000"),
		pick("frontier.slot_by", "Choose a slot by", "host", oneOf("url")),
		code("frontier.slot", "Or by an expression", "task.data.region"),
		code("frontier.remote.endpoint", "Remote frontier's endpoint", "Trawl's own"),
		text("frontier.remote.project", "Its project", "").half(),
		code("frontier.remote.auth", "Its key", "%(secret.HCF)s").half(),
	)...)...).hint("A store of links that outlives runs, and is shared between spiders and machines. Most spiders need none.")}
}

func scriptKeys() []key {
	return []key{code("script", "Script", "def tidy(text):\n    return text.strip().title()").tall().
		hint("Starlark, a dialect of Python. Every expression, stage and post-processor can call its functions.")}
}
