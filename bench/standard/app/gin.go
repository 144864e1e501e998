//go:build linux && gin

package app

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

// Handler returns a gin app.
func Handler() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.Use(gin.Recovery())
	engine.GET("/allocations", gin.WrapF(allocations))
	engine.GET("/hello/items/:id", func(c *gin.Context) { c.JSON(http.StatusOK, find(c.Param("id"))) })
	return engine
}
