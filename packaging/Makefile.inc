EXTRA_DIST += packaging tests/installed

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = packaging/completion/hepreco
dist_doc_DATA = README.md CHANGELOG.md LICENSE CITATION.cff

# A tarball brings its man pages, so it needs no help2man and can be cross-compiled.
write_man_pages = HELP2MAN='$(HELP2MAN)' $(SHELL) $(srcdir)/packaging/man-pages ./hepreco$(EXEEXT)
man1dir = $(mandir)/man1

install-data-local: hepreco$(EXEEXT)
	for folder in docs docs/tutorials examples; do \
	  $(MKDIR_P) '$(DESTDIR)$(docdir)'/$$folder || exit; \
	  for file in $(srcdir)/$$folder/*.md $(srcdir)/$$folder/*.[ch] $(srcdir)/$$folder/*.cpp $(srcdir)/$$folder/*.py \
	      $(srcdir)/$$folder/*.json $(srcdir)/$$folder/*.ipynb; do \
	    test ! -f $$file || $(INSTALL_DATA) $$file '$(DESTDIR)$(docdir)'/$$folder || exit; \
	  done; \
	done
	$(MKDIR_P) '$(DESTDIR)$(man1dir)'
	if test -d $(srcdir)/man; then $(INSTALL_DATA) $(srcdir)/man/*.1 '$(DESTDIR)$(man1dir)'; \
	elif test -n '$(HELP2MAN)'; then $(write_man_pages) '$(DESTDIR)$(man1dir)'; \
	else echo 'No man pages are installed: they need help2man and a native build, or the tarball.'; fi

uninstall-local:
	rm -rf '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)/examples'
	rm -f '$(DESTDIR)$(man1dir)'/hepreco.1 '$(DESTDIR)$(man1dir)'/hepreco-*.1

dist-hook: hepreco$(EXEEXT)
	chmod -R u+w '$(distdir)'
	find '$(distdir)' \( -name __pycache__ -o -name '*.egg-info' -o -name '.*_cache' \) -prune -exec rm -r {} +
	if test -d $(srcdir)/man; then cp -R $(srcdir)/man '$(distdir)'; \
	else mkdir '$(distdir)/man' && $(write_man_pages) '$(distdir)/man'; fi

installcheck-local:
	CC='$(CC)' CXX='$(CXX)' PKG_CONFIG='$(PKG_CONFIG)' PKG_CONFIG_PATH='$(pkgconfigdir)':"$$PKG_CONFIG_PATH" \
	  $(SHELL) $(srcdir)/tests/installed/check '$(bindir)' '$(docdir)' '$(man1dir)' '$(completiondir)' '$(DEVICE_NAME)'
EXTRA_DIST += pyproject.toml setup.py python/hepreco python/tests
