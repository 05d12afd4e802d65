package admin

import (
	"embed"
	"io/fs"
	"net/http"
	"path"

	"github.com/gin-gonic/gin"
)

//go:embed openapi.yaml web
var files embed.FS

// The host's MIME table can be wrong, and browsers do not execute scripts served with a wrong type.
var mediaTypes = map[string]string{
	".yaml": "application/yaml",
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

func newFileHandler(name string) gin.HandlerFunc {
	return func(c *gin.Context) { sendFile(c, name) }
}

func serveAsset(c *gin.Context) { sendFile(c, "web/assets/"+c.Param("name")) }

func sendFile(c *gin.Context, name string) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		serveNotFound(c)
		return
	}
	c.Data(http.StatusOK, mediaTypes[path.Ext(name)], content)
}
