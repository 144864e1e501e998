package sonicjson_test

import (
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/brisktest"
	"github.com/brisk/brisk/contrib/sonicjson"
	"github.com/brisk/brisk/jsonbody"
)

func echo(ctx *brisk.RequestCtx) {
	var order struct {
		Items []struct {
			Name  string `json:"name"`
			Count uint8  `json:"count"`
		} `json:"items"`
		Notes map[string]any `json:"notes"`
	}
	if err := jsonbody.Bind(ctx, &order); err != nil {
		jsonbody.Fail(ctx, err)
		return
	}
	clear(ctx.PostBody()) // nothing that was bound may refer to it
	jsonbody.Reply(ctx, 200, &order)
}

func TestRepliesAndErrorsAreThoseOfEncodingJSON(t *testing.T) {
	defer jsonbody.SetCodec(jsonbody.Codec{})
	for _, body := range []string{
		`{"items":[{"name":"<tea> & é\u2028","count":3}],"notes":{"z":1.5,"a":[null,true,"x"],"m":1e21}}`,
		` {"ITEMS":[]} `, `{"items":[{},{"count":300}]}`, `{"items":[{"count":-1}]}`, `{"items":[{"count":1.5}]}`,
		`{"items":[{"name":1}]}`, `{"items":[{"colour":1}]}`, `{"items":[`, `{} {}`, `{},`, ``, `null`, `[]`,
		"{\"items\":[{\"name\":\"a\x01\"}]}", "{\"items\":[{\"name\":\"\xff\"}]}",
	} {
		var got [2]string
		for i, codec := range []jsonbody.Codec{{}, sonicjson.Codec()} {
			jsonbody.SetCodec(codec)
			got[i] = string(brisktest.Call(t, echo, "POST", "/", body, "Content-Type: application/json").Body())
		}
		if got[0] != got[1] {
			t.Errorf("%q: encoding/json gives %s, sonic %s", body, got[0], got[1])
		}
	}
}
