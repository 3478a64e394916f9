package configs_test

import (
	"fmt"

	"mcstudy/configs"
	"mcstudy/study"
)

func ExampleGet() {
	text, _ := configs.Get("paper")
	config, err := study.ParseConfig("paper.toml", text)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(config.Root().Get("replicates").Int(0))
	// Output: 10000
}
