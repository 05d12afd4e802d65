package servers

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Certificate holds the PEM files of a server certificate for 127.0.0.1, and of the
// private CA that signed it.
type Certificate struct {
	AuthorityFile, CertFile, KeyFile string
	Pair                             tls.Certificate
}

// NewCertificate generates a certificate, with a new CA on each call.
func NewCertificate(t testing.TB) Certificate {
	t.Helper()
	directory := t.TempDir()
	writePEM := func(name, kind string, der []byte) string {
		path := filepath.Join(directory, name)
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	authorityKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	notBefore := time.Now().Add(-time.Hour)
	notAfter := time.Now().Add(24 * time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, NotBefore: notBefore, NotAfter: notAfter,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: "test server"}, NotBefore: notBefore, NotAfter: notAfter, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signCertificate := func(name string, certificate *x509.Certificate, subjectKey *rsa.PrivateKey) string {
		der, err := x509.CreateCertificate(rand.Reader, certificate, authority, subjectKey.Public(), authorityKey)
		require.NoError(t, err)
		return writePEM(name, "CERTIFICATE", der)
	}
	c := Certificate{
		AuthorityFile: signCertificate("authority.pem", authority, authorityKey), CertFile: signCertificate("cert.pem", server, key),
		KeyFile: writePEM("key.pem", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)),
	}
	c.Pair, err = tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	require.NoError(t, err)
	return c
}
