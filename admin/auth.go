package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Headers in which the platform's gateway passes the caller's authorization scope.
const (
	ScopeHeader   = "X-FT-Domain-Scope"
	DomainsHeader = "X-FT-Domain-Ids"
)

// The values of [ScopeHeader].
const (
	ScopeAll  = "ALL"
	ScopeList = "LIST"
)

// scope is the set of domains that a caller may access. The zero value grants no access.
type scope struct {
	allDomains bool
	domains    []int64
}

type scopeKey struct{}

func getScope(c *gin.Context) scope {
	value, _ := c.Get(scopeKey{})
	callerScope, _ := value.(scope)
	return callerScope
}

// authorizeRequest checks the token and scope. It matches on the request path, so that no route under
// Prefix can be registered without authentication.
func (a *api) authorizeRequest(c *gin.Context) {
	if !strings.HasPrefix(c.Request.URL.Path+"/", Prefix+"/") {
		return
	}
	if !a.hasValidToken(c.Request) {
		c.Header("WWW-Authenticate", `Bearer realm="fccimport"`)
		writeError(c, http.StatusUnauthorized, errcode.TokenInvalid.Errorf(errcode.Values{}, "the admin token is missing or wrong; send it as Authorization: Bearer"))
		return
	}
	switch getScopeName(c.Request) {
	case ScopeAll:
		c.Set(scopeKey{}, scope{allDomains: true})
	case ScopeList:
		domains, err := parseDomains(joinHeaderValues(c.Request, DomainsHeader))
		if err != nil {
			writeError(c, http.StatusBadRequest, errcode.ParameterInvalid.Errorf(errcode.Values{Name: DomainsHeader}, "%w", err))
			return
		}
		c.Set(scopeKey{}, scope{domains: domains})
	default:
		writeError(c, http.StatusForbidden, errcode.ScopeInvalid.Errorf(errcode.Values{}, "%s must be sent once, as ALL or LIST", ScopeHeader))
	}
}

func (a *api) hasValidToken(request *http.Request) bool {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	// Comparing fixed-length hashes avoids leaking the token's length.
	actualHash := sha256.Sum256([]byte(strings.TrimSpace(token)))
	expectedHash := sha256.Sum256([]byte(a.Token))
	return subtle.ConstantTimeCompare(actualHash[:], expectedHash[:]) == 1 && strings.EqualFold(scheme, "Bearer") && a.Token != ""
}

// getScopeName returns the normalized ScopeHeader. A repeated header, which occurs when a gateway
// appends its value to the caller's, matches no valid scope.
func getScopeName(request *http.Request) string {
	return strings.ToUpper(strings.TrimSpace(joinHeaderValues(request, ScopeHeader)))
}

func joinHeaderValues(request *http.Request, name string) string {
	return strings.Join(request.Header.Values(name), ",")
}

// parseDomains parses comma-separated IDs. It drops 0 and -1, the super domain, which requires scope ALL.
func parseDomains(list string) ([]int64, error) {
	var domains []int64
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		domain, err := strconv.ParseInt(item, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s must be comma-separated integers, got %.40q", DomainsHeader, item)
		}
		if domain != 0 && domain != -1 {
			domains = append(domains, domain)
		}
	}
	slices.Sort(domains)
	domains = slices.Compact(domains)
	if len(domains) > store.MaxDomains {
		return nil, fmt.Errorf("%s may list at most %d domains", DomainsHeader, store.MaxDomains)
	}
	return domains, nil
}

func requireAllDomains(c *gin.Context) {
	if !getScope(c).allDomains {
		writeError(c, http.StatusForbidden, errcode.ScopeInvalid.Errorf(errcode.Values{},
			"the import spans all domains, so this call needs %s: ALL; LIST may only read campaigns", ScopeHeader))
	}
}

func (a *api) requireEnabled(c *gin.Context) {
	if !a.Enabled {
		writeError(c, http.StatusForbidden, errcode.ImportDisabled.Errorf(errcode.Values{}, "the import is disabled on this server"))
	}
}
