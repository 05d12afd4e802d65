//go:build browser

package admin_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/admintest"
)

var (
	chromiumPath        = flag.String("chromium", "chromium", "name or path of the browser executable")
	screenshotDirectory = flag.String("screenshots", "", "output directory for screenshots")
)

// browser is a headless Chromium tab with the admin page loaded.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// openPage loads the admin page. JavaScript exceptions and content security policy violations fail the test.
func openPage(t *testing.T, server *admintest.Server) *browser {
	t.Helper()
	executablePath, err := exec.LookPath(*chromiumPath)
	require.NoError(t, err, "this test needs Chromium: install the package chromium, or pass -chromium=PATH")
	ctx, cancel := context.WithTimeout(context.Background(), 4*admintest.Timeout)
	t.Cleanup(cancel)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(executablePath), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	consoleDone := make(chan struct{})
	go func() {
		defer close(consoleDone)
		for message, err := range messages {
			if err != nil {
				return
			}
			// The tests cause HTTP errors on purpose, and Chromium logs each one.
			if message.Source != "network" {
				assert.False(t, message.IsException() || message.Type == "error", "unexpected console error: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-consoleDone
	})
	b := &browser{t, ctx}
	b.runActions(chromedp.EmulateViewport(1240, 900), chromedp.Navigate(server.URL))
	b.waitUntil(`document.activeElement.id === "token"`)
	return b
}

func openSignedInPage(t *testing.T, server *admintest.Server) *browser {
	t.Helper()
	b := openPage(t, server)
	b.pressKeys(admintest.Token + kb.Enter)
	b.waitForText("#latency", "Watermark")
	return b
}

func (b *browser) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) pressKeys(keys string) {
	b.t.Helper()
	b.runActions(chromedp.KeyEvent(keys))
}

func evaluateScript[Value any](b *browser, expression string) Value {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[Value](expression))
	require.NoError(b.t, err)
	return value
}

func (b *browser) waitUntil(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(admintest.Timeout); !evaluateScript[bool](b, "Boolean("+condition+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			require.Fail(b.t, "timed out waiting for condition: "+condition, evaluateScript[string](b, "document.body.innerText"))
		}
	}
}

func (b *browser) waitForText(selector, text string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.innerText.includes(%q))`, selector, text))
}

func (b *browser) getText(selector string) string {
	b.t.Helper()
	return evaluateScript[string](b, fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// waitForButtons waits until the speed card's enabled buttons equal buttons, in which * marks the primary button.
func (b *browser) waitForButtons(buttons string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`[...document.querySelectorAll("#speed button[aria-disabled=false]")].map((e) => (e.matches(".primary") ? "*" : "") + e.innerText).join(", ") === %q`, buttons))
}

// confirmAction clicks the speed card's button for action and confirms the dialog.
func (b *browser) confirmAction(action string) {
	b.t.Helper()
	b.clickElement(partSelector("speed", action) + "[aria-disabled=false]")
	b.clickElement("#confirm-yes")
}

func (b *browser) clickElement(selector string) {
	b.t.Helper()
	b.runActions(chromedp.Click(chromedp.CSS(selector)))
}

// activateByKeyboard presses Tab until the element matching selector has focus, then presses Enter.
func (b *browser) activateByKeyboard(selector string) {
	b.t.Helper()
	for range 60 {
		if evaluateScript[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			b.pressKeys(kb.Enter)
			return
		}
		b.pressKeys(kb.Tab)
	}
	require.Fail(b.t, "element is not reachable with Tab: "+selector)
}

func (b *browser) setColorScheme(colorScheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colorScheme}},
	})
	require.NoError(b.t, err)
}

func (b *browser) saveScreenshot(name string) {
	b.t.Helper()
	if *screenshotDirectory == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(filepath.Join(*screenshotDirectory, name+".png"), image, 0o600))
}
