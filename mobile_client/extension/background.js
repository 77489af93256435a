/** The toolbar button opens the panel. Pressing it is also what lets the panel read the tab. */
const browser = globalThis.browser ?? chrome;

browser.action.onClicked.addListener(({ windowId }) => {
  if (browser.sidePanel) browser.sidePanel.open({ windowId });
  else browser.sidebarAction.open();
  browser.runtime.sendMessage({ pressedIn: windowId }).catch(() => {}); // no panel was open
});
