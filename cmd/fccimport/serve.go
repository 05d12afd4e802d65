package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
)

// drainTimeout bounds the wait for in-flight requests after the imports have stopped.
const drainTimeout = 5 * time.Second

func newServeCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "run the API and its web page; nothing is imported until a start",
		Description: "It starts even when a database is down. On SIGTERM or Ctrl-C it finishes the current batch,\n" +
			"leaves the pass IDLE and exits.",
		Flags:  newSettingFlags(slices.Concat(databaseSettings, []setting{adminToken, listenAddress, tlsCertFile, tlsKeyFile}, importSettings, readSettings)...),
		Action: runServe,
	}
}

func runServe(ctx context.Context, cmd *cli.Command) error {
	var options admin.Options
	var errs [2]error
	w, enabled, err := newImportDependencies(cmd)
	options.Token, errs[0] = adminToken.getRequired(cmd)
	options.Enabled = enabled
	tlsConfig, tlsErr := loadTLSConfig(cmd)
	if _, _, err := net.SplitHostPort(listenAddress.getOptional(cmd)); err != nil {
		errs[1] = listenAddress.errorf("%v", err)
	}
	if err := errors.Join(err, errors.Join(errs[:]...), tlsErr); err != nil {
		return err
	}
	defer w.close()

	log := w.config.Log
	options.Metrics = admin.NewMetrics()
	options.Catalog = w.control
	options.Exceptions = w.control
	options.Log = log
	w.config.Observer = options.Metrics
	options.Service = pipeline.NewService(w.config)
	server := &http.Server{
		Handler: admin.New(options), TLSConfig: tlsConfig,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: startTimeout, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listenAddress.getOptional(cmd))
	if err != nil {
		return fmt.Errorf("%s: %w", listenAddress.envName(), err)
	}
	if tlsConfig != nil {
		listener = tls.NewListener(listener, tlsConfig)
	}
	log.Info("listening", "address", listener.Addr().String(), "tls", tlsConfig != nil, "version", w.config.ToolVersion)
	serveErrors := make(chan error, 1)
	go func() { serveErrors <- server.Serve(listener) }()
	select {
	case err = <-serveErrors:
	case <-ctx.Done():
		log.Info("shutting down")
	}
	// Stop the service before the HTTP server, so that status is served while the claims are released.
	options.Service.Shutdown()
	drainCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if shutdownErr := server.Shutdown(drainCtx); shutdownErr != nil {
		return errors.Join(err, server.Close())
	}
	return err
}

func loadTLSConfig(cmd *cli.Command) (*tls.Config, error) {
	certFile := tlsCertFile.getOptional(cmd)
	keyFile := tlsKeyFile.getOptional(cmd)
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, usageErrorf("%s and %s must name a certificate and its key: %w", tlsCertFile.envName(), tlsKeyFile.envName(), err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
