package cli

import (
	"trawl.example/trawl/jobs/crawl"
)

type checkCommand struct {
	File string `arg:"" help:"The spider's definition, in YAML or JSON."`
}

func (cmd checkCommand) Run(c *call) error {
	source, err := c.readDefinition(cmd.File)
	if err != nil {
		return err
	}
	if _, err := crawl.Check(source); err != nil {
		return err
	}
	c.say("%s: ok", cmd.File)
	return nil
}
