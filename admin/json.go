package admin

import (
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/admin/safejson"
)

// escapeJSONResponses passes the body of every JSON response through safejson.
func escapeJSONResponses(c *gin.Context) { c.Writer = jsonResponseWriter{c.Writer} }

type jsonResponseWriter struct{ gin.ResponseWriter }

func (w jsonResponseWriter) Write(body []byte) (int, error) {
	if strings.Contains(w.Header().Get("Content-Type"), "json") {
		return safejson.NewWriter(w.ResponseWriter).Write(body)
	}
	return w.ResponseWriter.Write(body)
}
